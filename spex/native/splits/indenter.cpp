#include "splits/indenter.hpp"

#include <algorithm>

namespace spex {

namespace {

constexpr size_t kNone = std::string_view::npos;

enum class Kind { kTextOnly, kLeaf, kStart, kEnd };

struct Token {
  std::string_view text, markup;
  Kind kind = Kind::kTextOnly;
};

// In the spelling of results, "<" and ">" stand in no text and in no value.
Token first_token(std::string_view data) {
  const size_t at = std::min(data.find('<'), data.size());
  const std::string_view text = data.substr(0, at), rest = data.substr(at);
  const auto ending = [&](size_t last, size_t size, Kind kind) {
    return last == kNone ? Token{text, {}} : Token{text, rest.substr(0, last + size), kind};
  };
  if (rest.size() < 2) return {text, {}};
  if (rest[1] == '!') return ending(rest.find("-->", 4), 3, Kind::kLeaf);
  if (rest[1] == '?') return ending(rest.find("?>", 2), 2, Kind::kLeaf);
  const size_t last = rest.find('>');
  if (last == kNone || rest[1] == '/') return ending(last, 1, Kind::kEnd);
  if (rest[last - 1] == '/') return ending(last, 1, Kind::kLeaf);
  const size_t next = rest.find('<', last);
  const bool is_leaf = next != kNone && rest.substr(next + 1, 1) == "/";
  const size_t leaf_end = is_leaf ? rest.find('>', next) : kNone;
  return leaf_end == kNone ? ending(last, 1, Kind::kStart) : ending(leaf_end, 1, Kind::kLeaf);
}

template <class Visit>
size_t each_token(std::string_view piece, Visit visit) {
  for (size_t used = 0;;) {
    const Token token = first_token(piece.substr(used));
    visit(token);
    used += token.text.size() + token.markup.size();
    if (token.kind == Kind::kTextOnly) return used;
  }
}

bool is_blank(char byte) { return byte == ' ' || byte == '\n' || byte == '\t'; }

}  // namespace

size_t Indenter::survey(std::string_view piece) {
  return each_token(piece, [&](const Token& token) {
    const bool has_text = !std::all_of(token.text.begin(), token.text.end(), is_blank);
    if (!open_.empty() && (has_text || (token.kind == Kind::kEnd && is_childless_)))
      is_verbatim_[open_.back()] = true;
    if (token.kind == Kind::kStart) {
      open_.push_back(is_verbatim_.size());
      is_verbatim_.push_back(token.markup.find(" xml:space=\"preserve\"") != kNone);
    } else if (token.kind == Kind::kEnd && !open_.empty()) {
      open_.pop_back();
    }
    if (token.kind != Kind::kTextOnly) is_childless_ = token.kind == Kind::kStart;
  });
}

size_t Indenter::write(std::string_view piece, std::string& out) {
  return each_token(piece, [&](const Token& token) {
    const bool is_start = token.kind == Kind::kStart, is_end = token.kind == Kind::kEnd;
    if (verbatim_depth_ || !has_begun_) {
      out += token.text;
    } else if (token.kind != Kind::kTextOnly) {
      depth_ -= is_end && depth_;
      out += '\n';
      out.append(2 * depth_, ' ');
    }
    out += token.markup;
    has_begun_ |= token.kind != Kind::kTextOnly;
    if (verbatim_depth_) {
      verbatim_depth_ += is_start - is_end;
    } else if (is_start) {
      ++(is_verbatim_.at(starts_) ? verbatim_depth_ : depth_);
    }
    starts_ += is_start;
  });
}

}  // namespace spex
