// The parser's way through the input, its errors, and what all its productions share.
#include "scan/parser.hpp"

#include <utility>

namespace spex {
namespace {

constexpr size_t kLargestToken = size_t{3} << 30;  // Positions on the tape have 32 bits.

const char* markup_called(std::string_view start) {
  if (start.starts_with("<!DOCTYPE")) return "the DOCTYPE";
  if (start.starts_with("<!--")) return "a comment";
  return start.starts_with("<?") ? "a processing instruction" : "a tag";
}

}  // namespace

Parser::Parser(ScanOptions options)
    : options_(std::move(options)),
      input_(options_, repairs_),
      references_(options_, input_, repairs_),
      elements_(options_, references_, repairs_),
      at_(input_.begin()),
      end_(at_) {}

void Parser::reset(ScanOptions options) {
  options_ = std::move(options);
  repairs_ = {};
  input_.reset();
  references_.reset();
  elements_.reset();
  at_ = end_ = input_.begin();
  is_final_ = in_cdata_ = false;
  unfinished_.clear();
  entities_.clear();
  prolog_ = {};
}

bool Parser::refill(const char* keep, std::string_view slice, bool final) {
  const size_t kept_before = at_ - keep;
  input_.refill(keep, slice, final);
  at_ = input_.begin() + kept_before;
  end_ = input_.end();
  if (rest().size() > kLargestToken) {
    throw Problem{"token-bytes", at_, {std::to_string(kLargestToken), markup_called(rest())}};
  }
  is_final_ = final && !input_.bad_character();
  return final || input_.bad_character() || unfinished_.deserves_attempt(rest());
}

Token Parser::next() {
  const bool in_entity = !entities_.empty();
  if (!in_entity) references_.trim();
  // One variable for every way out, so that the token is built in the caller's place.
  Token token = at_ == end_              ? (in_entity ? leave_entity() : Token{})
                : elements_.is_outside() ? outside()
                                         : content();
  if (token.kind == Token::kUnfinished) {
    if (in_entity) fail_unbalanced();
    unfinished_.note_attempt(rest().size(), options_.max_token_bytes);
  } else {
    unfinished_.clear();
  }
  return token;
}

void Parser::check_slice_end() {
  if (input_.bad_character()) throw *input_.bad_character();
  if (!is_final_) return;
  if (in_cdata_) throw Problem{"truncated", end_, {"a CDATA section"}};
  if (rest().starts_with('<')) throw Problem{"truncated", end_, {markup_called(rest())}};
  if (!elements_.is_outside()) throw Problem{"unclosed", end_, {elements_.innermost().text}};
  if (prolog_.root.empty()) throw Problem{input_.opening().empty() ? "empty" : "no-element", end_};
  if (prolog_.awaits_element)
    throw Problem{"truncated", end_, {"the prolog of a further document"}};
}

ScanError Parser::place() const {
  ScanError place;
  input_.locate(place_of(at_), place);
  return place;
}

void Parser::resume(uint64_t offset, uint64_t line, uint64_t column, uint64_t expanded) {
  input_.resume(at_, offset, line, column);
  at_ = input_.begin();
  end_ = input_.end();
  references_.resume(expanded);
}

ScanError Parser::locate(const Problem& problem) const {
  ScanError error;
  error.code = problem.code;
  error.details = problem.details;
  input_.locate(place_of(problem.at + problem.distance), error);
  error.element = elements_.innermost().text;
  error.root = prolog_.root;
  error.opening = input_.opening();
  return error;
}

void Parser::report_repairs() {
  const RepairCounts repairs = std::exchange(repairs_, {});
  if (repairs.by_kind != RepairCounts().by_kind) options_.host->report(repairs);
}

Token Parser::take(Token::Kind kind, const char* end, std::string_view text) {
  return {kind, place_of(std::exchange(at_, end)), text};
}

// A carriage return in an entity was a character reference, and stays.
std::string_view Parser::with_normal_line_ends(std::string_view text) {
  if (!entities_.empty() || text.find('\r') == text.npos) return text;
  normalized_.resize(text.size());
  normalized_.resize(copy_normalizing_line_ends(text, normalized_.data()) - normalized_.data());
  return normalized_;
}

// As much as may be meant as a [5] Name.
const char* Parser::skip_name(const char* at) const {
  const char* const start = at;
  while (is_name_byte(*at)) ++at;
  if (static_cast<size_t>(at - start) > options_.max_name_bytes) {
    throw Problem{"name-bytes", start, {std::to_string(options_.max_name_bytes)}};
  }
  if (at == start && at != end_) fail_expecting("a name", at);
  return at;
}

// [3] S?
const char* Parser::skip_blanks(const char* at) const {
  const char* const start = at;
  while (is_blank(*at)) ++at;
  check_size(at - start, "white space inside markup", start);
  return at;
}

void Parser::check_size(size_t size, const char* what, const char* at) const {
  if (size > options_.max_token_bytes) {
    throw Problem{"token-bytes", at, {std::to_string(options_.max_token_bytes), what}};
  }
}

void Parser::fail_expecting(const char* what, const char* at) const {
  throw Problem{"expected", at, {what, std::string(at, announced_length(*at))}};
}

void Parser::fail_unbalanced() const {
  const std::string_view reference = entities_.back().reference;
  throw Problem{"unbalanced-entity", at_, {std::string(reference.substr(1, reference.size() - 2))}};
}

}  // namespace spex
