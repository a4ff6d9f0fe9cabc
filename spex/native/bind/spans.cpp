// What Python needs to copy stretches of the input: see spex/editing/.
#include "splits/spans.hpp"

#include "bind/bytes.hpp"
#include "bind/engine.hpp"
#include "bind/module.hpp"
#include "bind/results.hpp"
#include "splits/splicer.hpp"
#include "tables/rows.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

nb::tuple skim(nb::handle data, size_t at, size_t end, size_t depth) {
  const BytesView view(data);
  const auto [reached, its_depth] = skim_to_end_tag((*view).substr(0, end), at, depth);
  return nb::make_tuple(reached, its_depth);
}

ptrdiff_t find_element_end(nb::handle data, size_t start, size_t end) {
  return element_end((*BytesView(data)).substr(0, end), start);
}

constexpr char kOtherMark = '0', kElementMark = '1';

// The first field of an action that adds. A name or XML follows, and then an attribute's value.
enum class Addition { kNone, kRename, kSetAttribute, kAppend, kBefore, kAfter };

struct Mark {
  size_t at = Splicer::kNone;   // in the window
  char kind = 0;                // 0 unless its operation is plain
  const char* value = nullptr;  // null for a deletion
  Addition addition = Addition::kNone;
  const char* added = nullptr;
};

// The marks of spex/editing/marks.py, with the `actions` of spex/editing/shortcut.py.
class Marks {
 public:
  Marks(nb::handle marks, nb::handle actions, size_t base)
      : rest_(nb::iter(marks)), actions_(actions), base_(base) {
    load();
  }

  Mark take() {
    const Mark taken = first;
    ++rest_;
    ++passed;
    load();
    return taken;
  }

  Mark first;
  size_t passed = 0;

 private:
  // The strings live as long as the marks and the actions.
  static const char* text(const nb::object& string) { return nb::borrow<nb::str>(string).c_str(); }

  void load() {
    first = {};
    if (rest_ == nb::iterator::sentinel()) return;
    const nb::handle mark = *rest_;
    const nb::object action = actions_[mark[1]], cells = mark[2];
    first.at = nb::cast<size_t>(mark[0]) - base_;
    if (action.is_none()) return;
    if (action.ptr() == Py_True) {
      if (text(cells[2]) != std::string_view("true")) return;
      first.value = text(cells[1]);
    } else if (nb::isinstance<nb::tuple>(action)) {
      first.addition = Addition(nb::cast<int>(action[0]));
      first.added = text(action[1]);
      first.value = text(action[2]);
    } else if (action.ptr() != Py_False) {
      first.value = text(action);
    }
    first.kind = *text(cells[0]);
  }

  nb::iterator rest_;
  const nb::handle actions_;
  const size_t base_;
};

// Makes the mark's addition, unless another mark lies in the start tag or element that it needs.
bool add_to_element(Splicer& splicer, const Mark& mark, size_t next_mark, std::string_view data) {
  if (mark.at >= data.size() || data[mark.at] != '<') return false;
  const bool needs_end =
      mark.addition != Addition::kSetAttribute && mark.addition != Addition::kBefore;
  const size_t end = needs_end ? splicer.element_end(mark.at, next_mark) : splicer.tag_end(mark.at);
  if (end == Splicer::kNone || next_mark < end) return false;
  if (mark.addition == Addition::kSetAttribute) {
    if (splicer.may_have_attribute(mark.at, end, mark.added)) return false;
    splicer.add_attribute(mark.at, end, mark.added, mark.value);
  } else if (mark.addition == Addition::kRename) {
    splicer.rename_element(mark.at, end, mark.added);
  } else if (mark.addition == Addition::kAppend) {
    splicer.append(mark.at, end, mark.added);
  } else {
    splicer.insert(mark.addition == Addition::kBefore ? mark.at : end, mark.added);
  }
  splicer.keep(end);
  return true;
}

bool edit_element(Splicer& splicer, Marks& marks, std::string_view data) {
  const Mark mark = marks.take();
  if (mark.added) return add_to_element(splicer, mark, marks.first.at, data);
  const size_t end = splicer.element_end(mark.at);
  if (end == Splicer::kNone || marks.first.at == mark.at) return false;
  if (mark.value && marks.first.at < splicer.tag_end(mark.at)) return false;
  while (marks.first.at < end) marks.take();
  return mark.value ? splicer.set_element(mark.at, end, mark.value)
                    : splicer.remove_element(mark.at, end, marks.first.at);
}

// Edits the marked attributes of one tag, if nothing else happens to the tag.
bool edit_attributes(Splicer& splicer, Marks& marks, std::string_view data) {
  const size_t at = marks.first.at;
  // A node that has no bytes of its own has the place of a tag or a reference.
  if (at >= data.size() || at <= splicer.cursor() || data[at] == '<' || data[at] == '&')
    return false;
  const size_t end = splicer.tag_end(at);
  if (end == Splicer::kNone) return false;
  std::vector<Mark> chosen;
  while (marks.first.at < end) {
    chosen.push_back(marks.take());
    if (chosen.back().kind != kOtherMark || chosen.back().at == marks.first.at) return false;
  }
  int renamed = 0;
  for (const Mark& mark : chosen) {
    if (!mark.added) continue;
    if (mark.addition != Addition::kRename || renamed++) return false;
    if (splicer.may_have_attribute(at, end, mark.added)) return false;
  }
  for (const Mark& mark : chosen) {
    if (mark.added) {
      splicer.rename_attribute(mark.at, mark.added);
    } else {
      mark.value ? splicer.set_attribute(mark.at, mark.value) : splicer.remove_attribute(mark.at);
    }
  }
  splicer.keep(end);
  return true;
}

nb::tuple edit_plainly(nb::handle window, size_t base, size_t cursor, size_t end,
                       bool is_line_start, uint8_t last, nb::handle all_marks, nb::handle actions,
                       bool drops_children) {
  const BytesView view(window);
  const std::string_view data = (*view).substr(0, end - base);
  Splicer splicer(data, cursor - base, is_line_start, last);
  Marks marks(all_marks, actions, base);
  size_t used = 0;
  if (drops_children) {
    const size_t stop = marks.first.at;
    for (size_t start; (start = splicer.next_child()) < stop;) {
      const size_t its_end = splicer.element_end(start, stop);
      if (its_end == Splicer::kNone || !splicer.remove_element(start, its_end, stop)) break;
    }
  } else {
    while (marks.first.kind == kElementMark
               ? edit_element(splicer, marks, data)
               : marks.first.kind == kOtherMark && edit_attributes(splicer, marks, data)) {
      used = marks.passed;
    }
  }
  return nb::make_tuple(nb::bytes(splicer.kept().data(), splicer.kept().size()),
                        base + splicer.cursor(), splicer.is_line_start(), used);
}

const ModulePart kSpans([](nb::module_& module) {
  module.def("skim", skim);
  module.def("element_end", find_element_end);
  module.def("edit_plainly", edit_plainly);
});

}  // namespace

nb::list waiting_records(nb::handle pass) {
  nb::list offsets;
  for (const Records* table : dynamic_cast<Rows&>(output_of(pass)).tables) {
    offsets.append(table->has_waiting() ? nb::object(nb::int_(table->first_waiting().offset))
                                        : nb::none());
  }
  return offsets;
}

}  // namespace spex
