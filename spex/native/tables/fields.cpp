#include "tables/fields.hpp"

#include <deque>
#include <map>

#include "tables/nil.hpp"
#include "tables/packing.hpp"
#include "tables/values.hpp"

namespace spex {

namespace {

// These are explained in spex/output/traits.py.
constexpr size_t kMostLevels = 64, kLongestTyped = 256;
constexpr uint64_t kRepeats = 1, kTooDeep = 2, kHasChildren = 4, kHasText = 8, kIsField = 16;
constexpr uint64_t kNoInt = 1 << 5, kNoFloat = 1 << 6, kNoNarrowDecimal = 1 << 7;
constexpr uint64_t kNoDecimal = 1 << 8, kNoBool = 1 << 9, kNoDate = 1 << 10;
constexpr uint64_t kNoUtcTime = 1 << 11, kNoPlainTime = 1 << 12, kFirstScale = 1 << 13;
constexpr uint64_t kNoType = kFirstScale - kNoInt;

// The marks of notes. The first two have a name, and the second and the third have traits.
constexpr char kOpen = '<', kOwned = '@', kClose = '>';

uint64_t traits_of_number(std::string_view text) {
  ValueCursor cursor(text);
  const bool is_negative = cursor.skip('-'), has_point = text.find('.') != text.npos;
  const std::string_view whole = cursor.digits(), part = cursor.skip('.') ? cursor.digits() : "";
  const size_t digits = whole.size() + part.size();
  if (!cursor.is_done() || whole.empty() || (whole[0] == '0' && whole.size() > 1) ||
      (has_point && part.empty()) || digits > 38 ||
      (is_negative && text.find_first_of("123456789") == text.npos)) {
    return kNoType;
  }
  uint64_t possible = has_point ? kNoDecimal | (digits <= 18 ? kNoNarrowDecimal : 0) : 0;
  if (!has_point && (digits <= 18 || to_int(text))) possible |= kNoInt;
  if (digits <= 15) {
    if (part.size() < 2 || part.back() != '0') possible |= kNoFloat;
  } else if (has_point) {
    Buffer spelled;
    append_float(spelled, *to_float(text));
    if (spelled.view() == text) possible |= kNoFloat;
  }
  return (kNoType & ~possible) | kFirstScale << part.size();
}

uint64_t traits_of_time(std::string_view text) {
  ValueCursor cursor(text);
  const auto part = [&](char before, int64_t highest) {
    cursor.require(cursor.rest().starts_with(before));
    cursor.skip(ValueCursor::lower(before));
    cursor.number(2, 2, highest);
  };
  cursor.number(4, 4);
  part('-', 12);
  part('-', 31);
  uint64_t possible = kNoDate;
  if (!cursor.is_done()) {
    part('T', 23);
    part(':', 59);
    part(':', 59);
    if (cursor.skip('.')) cursor.number(1, 6);
    const std::string_view zone = cursor.rest();
    possible = zone.empty() ? kNoPlainTime : zone == "Z" || zone == "+00:00" ? kNoUtcTime : 0;
  }
  if (!possible || !cursor.is_sound()) return kNoType;
  const std::optional<WrittenTime> time = read_time(text, {});
  return time && time->microseconds() ? kNoType & ~possible : kNoType;
}

uint64_t traits_of(std::string_view text) {
  if (text.size() > kLongestTyped) return kNoType;
  if ((text = without_outer_space(text)).empty()) return 0;
  if (text[0] != '-' && !ValueCursor::is_digit(text[0])) {
    return kHasText | (text == "true" || text == "false" ? kNoType & ~kNoBool : kNoType);
  }
  return kHasText |
         (text.size() >= 10 && text[4] == '-' ? traits_of_time(text) : traits_of_number(text));
}

struct Path {
  CountedField field;
  std::string name;
  Path* parent = nullptr;
  uint64_t last_parent = 0;  // the parent's count when this one came last
  bool is_field = false;
  std::map<std::string_view, Path*> children;
  Path *first = nullptr, *next = nullptr;  // What came last time is tried before the map.
};

class FieldCounter {
 public:
  void add(std::string_view notes) {
    Path* open = &paths_[0];
    Path** guess = &open->first;
    ++open->field.count;
    for (PackedReader reader(notes); !reader.is_done();) {
      const char mark = reader.plain<char>();
      if (mark != kClose) open = &meet(*open, reader.cell(), *guess);
      guess = &open->first;
      if (mark == kOpen) continue;
      const auto traits = reader.plain<uint64_t>();
      open->field.traits |= traits;
      if (traits & kIsField && !std::exchange(open->is_field, true)) {
        paths_.emplace_back().field.path = open->field.path + "/.";
      }
      guess = &open->next;
      if (open->parent) open = open->parent;
    }
  }

  std::vector<CountedField> counted() {
    std::vector<CountedField> all;
    for (Path& path : paths_) all.push_back(std::move(path.field));
    return all;
  }

 private:
  Path& meet(Path& parent, std::string_view name, Path*& guess) {
    if (!guess || guess->name != name) {
      const auto found = parent.children.find(name);
      guess = found != parent.children.end() ? found->second : &add_path(parent, name);
    }
    ++guess->field.count;
    if (std::exchange(guess->last_parent, parent.field.count) == parent.field.count) {
      guess->field.traits |= kRepeats;
    }
    return *guess;
  }

  Path& add_path(Path& parent, std::string_view name) {
    Path& path = paths_.emplace_back();
    path.name = name;
    path.field.path = parent.field.path + "/" + path.name;
    path.parent = &parent;
    return *(parent.children[path.name] = &path);
  }

  std::deque<Path> paths_ = std::deque<Path>(1);
};

}  // namespace

void FieldNotes::begin(const Node& node) {
  notes_.truncate(0);
  text_.clear();
  levels_.clear();
  is_too_deep_ = false;
  if (node.kind != kElement) levels_.push_back({node.has_value()});
  if (node.has_value()) text(node.value());
}

void FieldNotes::start_tag(StartTag& tag) {
  if ((is_too_deep_ |= levels_.size() > kMostLevels)) return;
  const bool is_inner = !levels_.empty();
  if (is_inner) {
    levels_.back().has_children = true;
    note(kOpen, tag.name().qualified);
  }
  levels_.push_back({is_inner});
  text_.clear();
  for (size_t index = 0, count = tag.attribute_count(); index < count; ++index) {
    if (tag.attribute_name(index).local == "nil") {
      const Binding* const binding = tag.attribute_binding(index);
      if (binding && binding->uri == "http://www.w3.org/2001/XMLSchema-instance") {
        levels_.back().is_nil = is_nil(tag);
        continue;
      }
    }
    levels_.back().is_bare = false;
    note(kOwned, tag.attribute_name(index).qualified);
    append_plain(notes_, kIsField | traits_of(tag.attribute_value(index)));
  }
}

void FieldNotes::end_tag(const Name&) {
  if (!is_too_deep_) close_level();
}

void FieldNotes::text(std::string_view piece) {
  if (is_too_deep_) return;
  Level& level = levels_.back();
  level.has_text = level.has_text || !std::ranges::all_of(piece, is_xpath_space);
  if (!level.has_children) text_.append(piece.substr(0, kLongestTyped + 1 - text_.size()));
}

std::string_view FieldNotes::finish() {
  if (is_too_deep_) {
    notes_.append(kClose);
    append_plain(notes_, kTooDeep);
  } else if (levels_.size() == 1) {
    close_level();
  }
  return notes_.view();
}

void FieldNotes::note(char mark, std::string_view name) {
  notes_.append(mark);
  append_plain<uint32_t>(notes_, name.size() + (mark == kOwned));
  if (mark == kOwned) notes_.append('@');
  notes_.append(name);
}

void FieldNotes::close_level() {
  const Level level = levels_.back();
  levels_.pop_back();
  uint64_t traits = level.has_children ? kHasChildren | kNoType : traits_of(text_);
  if (level.has_text) traits |= kHasText;
  if (level.has_text || level.is_nil || (level.is_bare && !level.has_children)) traits |= kIsField;
  notes_.append(kClose);
  append_plain(notes_, traits);
}

std::vector<CountedField> count_fields(std::string_view packed) {
  FieldCounter counter;
  for (PackedReader reader(packed); !reader.is_done();) {
    if (!reader.head().is_shed) counter.add(reader.cell());
  }
  return counter.counted();
}

}  // namespace spex
