// The careful half of the scanner: it reads any token, byte by byte, and finds every error.
//
// The fast path in taper.cpp takes the ordinary tokens and leaves the rest to this class. Its
// members are defined by theme, in content.cpp, tags.cpp, prolog.cpp and parser.cpp.
//
// The text that is read, be it the input or an entity, ends in a zero byte. A function that meets
// that byte before its token ends has changed nothing, and is tried again with more input.
#pragma once

#include "scan/elements.hpp"
#include "scan/input.hpp"
#include "scan/references.hpp"
#include "scan/unfinished.hpp"

namespace spex {

struct Token {
  enum Kind : uint8_t {
    kUnfinished,
    kNothing,  // input was consumed that the handler does not see
    kStartTag,
    kEmptyTag,
    kEndTag,
    kText,
    kComment,
    kInstruction,
  };
  Kind kind = kUnfinished;
  const char* at = nullptr;  // in the input
  std::string_view text = {}, target = {};
};

class Parser {
 public:
  explicit Parser(ScanOptions options);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  void reset(ScanOptions options);

  const ScanOptions& options() const { return options_; }
  const Input& input() const { return input_; }
  Elements& elements() { return elements_; }
  References& references() { return references_; }

  // Takes up to kSliceBytes, and says whether there may be a new token. The input before `keep`,
  // which lies no further than the position, is forgotten.
  bool refill(const char* keep, std::string_view slice, bool final);
  // The caller opens and closes the elements.
  Token next();
  // After the last token of a slice: throws for a bad character, or for an input that ends early.
  void check_slice_end();

  // Whether the position is in an element's content and in the indexed window.
  bool allows_fast_path() const {
    return !elements_.is_outside() && entities_.empty() && !in_cdata_ && at_ >= input_.window();
  }
  // Passes blanks after a top-level element. Returns whether the fast path may try a start tag
  // there.
  bool skip_to_further_root() {
    const bool follows_element = elements_.is_outside() && prolog_.has_element &&
                                 !prolog_.awaits_element && !prolog_.in_stray_text;
    if (!follows_element || options_.strict || !entities_.empty() || at_ < input_.window())
      return false;
    while (is_blank(*at_)) ++at_;
    return at_[0] == '<' && at_[1] != '/';
  }
  void name_root(const NameEntry& name) {
    if (prolog_.root != name.text) prolog_.root = name.text;
  }
  const char* position() const { return at_; }
  void move_to(const char* position) { at_ = position; }

  // Whether all input is used up, and none of it has begun a CDATA section or stray text.
  bool is_between_tokens() const {
    return at_ == input_.end() && !in_cdata_ && !prolog_.in_stray_text &&
           !input_.holds_unfinished_character();
  }
  // The place of `position`. Only the offset, the line and the column are set.
  ScanError place() const;
  // Between two slices: gives the position another place.
  void resume(uint64_t offset, uint64_t line, uint64_t column, uint64_t expanded);

  ScanError locate(const Problem& problem) const;
  void report_repairs();

 private:
  // An entity that is being read.
  struct OpenEntity {
    std::string_view reference;
    const char* outer_end;
    size_t depth;
  };

  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }
  // Whether the rest is too short to tell if it starts with `text`.
  bool may_become(std::string_view text) const {
    return rest().size() < text.size() && text.starts_with(rest());
  }
  // Everything inside an entity has the place of the outermost reference.
  const char* place_of(const char* at) const {
    return entities_.empty() ? at : entities_.front().reference.data();
  }
  Token take(Token::Kind kind, const char* end, std::string_view text = {});
  std::string_view with_normal_line_ends(std::string_view text);
  const char* skip_name(const char* at) const;
  const char* skip_blanks(const char* at) const;
  void check_size(size_t size, const char* what, const char* at) const;
  [[noreturn]] void fail_expecting(const char* what, const char* at) const;
  [[noreturn]] void fail_unbalanced() const;

  Token content();
  Token markup();
  Token character_data();
  Token cdata_piece();
  Token reference();
  Token leave_entity();
  Token comment();
  Token instruction();

  Token start_tag();
  const char* attribute(const char* at, size_t index, uint64_t tag_number);
  Token finish_start_tag(NameEntry& name, size_t attribute_count, const char* end);
  Token end_tag();

  Token outside();
  Token top_level_element();
  Token declaration();
  Token doctype();
  Token stray_text();
  Token skip_stray_text();
  Token take_stray_text(const char* end);

  ScanOptions options_;
  RepairCounts repairs_;
  Input input_;
  References references_;
  Elements elements_;

  const char *at_ = nullptr, *end_ = nullptr;
  bool is_final_ = false;
  bool in_cdata_ = false;
  UnfinishedToken unfinished_;
  std::vector<OpenEntity> entities_;
  std::string normalized_;

  struct Prolog {
    std::shared_ptr<Dtd> dtd;
    std::string root;  // the name of the latest top-level element
    bool has_element = false;
    bool awaits_element = false;  // a declaration or a DOCTYPE has begun a document
    bool standalone = false;
    bool in_stray_text = false;
    std::string stray_tail;           // the last bytes that were skipped
    uint64_t declaration_offset = 0;  // the only place where strict reading allows it
    size_t doctype_compared = 0;      // how many bytes were compared with `last_doctype`
    size_t doctype_fed = 0;           // how many bytes the host has been given
    // Concatenated documents repeat their DOCTYPE, which then needs no host.
    std::string last_doctype;
    std::shared_ptr<Dtd> last_dtd, implied_dtd;
    bool last_standalone = false;
  } prolog_;
};

}  // namespace spex
