// What lies outside the elements: blanks, XML declarations, DOCTYPEs and stray text.
#include <algorithm>
#include <utility>

#include "scan/parser.hpp"

namespace spex {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kExcerptBytes = 40, kStrayTailBytes = 16, kLongestAddress = 256;

bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }
bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// Whether '<' and this byte start markup rather than stray text.
bool continues_markup(char byte) {
  return is_letter(byte) || (byte & 0x80) || byte == '_' || byte == ':' || byte == '?' ||
         byte == '!';
}

// Whether the '<' after `tail` opens the identifier of a MIME part, which may look like a tag.
bool announces_identifier(std::string tail) {
  while (tail.ends_with(' ')) tail.pop_back();
  for (char& byte : tail) byte |= is_letter(byte) ? 0x20 : 0;
  return tail.ends_with("content-id:") || tail.ends_with("start=\"");
}

// Whether a '<' in stray text starts markup, and no address such as <a@b>. Null needs more input.
std::optional<bool> starts_markup(std::string_view text, bool is_final) {
  if (text.size() == 1) return is_final ? std::optional(false) : std::nullopt;
  if (!is_letter(text[1])) return continues_markup(text[1]);
  text = text.substr(1, kLongestAddress);
  const size_t end = text.find_first_of(" \t\r\n<>");
  if (end == text.npos && text.size() < kLongestAddress && !is_final) return {};
  text = text.substr(0, end);
  return text.find('@') == text.npos && text.find("://") == text.npos;
}

std::string_view without_leading_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text[0])) text.remove_prefix(1);
  return text;
}

// Takes S name Eq and a quoted value from the front of `text`, if they are there.
std::optional<std::string_view> take_setting(std::string_view& text, std::string_view name) {
  std::string_view rest = without_leading_blanks(text);
  if (rest.size() == text.size() || !rest.starts_with(name)) return {};
  rest = without_leading_blanks(rest.substr(name.size()));
  if (!rest.starts_with('=')) return {};
  rest = without_leading_blanks(rest.substr(1));
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return {};
  const size_t closer = rest.find(rest[0], 1);
  if (closer == rest.npos) return {};
  text = rest.substr(closer + 1);
  return rest.substr(1, closer - 1);
}

// [26] VersionNum
bool is_version(std::string_view text) {
  return text.size() > 2 && text.starts_with("1.") && std::ranges::all_of(text.substr(2), is_digit);
}

// [81] EncName
bool is_encoding_name(std::string_view text) {
  const auto is_allowed = [](char byte) {
    return is_letter(byte) || is_digit(byte) || byte == '.' || byte == '_' || byte == '-';
  };
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, is_allowed);
}

}  // namespace

// [22] prolog and [27] Misc, for any number of documents in a row.
Token Parser::outside() {
  if (prolog_.in_stray_text) return skip_stray_text();
  if (is_blank(*at_)) return take(Token::kNothing, without_leading_blanks(rest()).data());
  if (rest().starts_with(kByteOrderMark) && !(options_.strict && input_.offset(at_) > 0)) {
    prolog_.declaration_offset = input_.offset(at_) + kByteOrderMark.size();
    return take(Token::kNothing, at_ + kByteOrderMark.size());
  }
  if (*at_ != '<') return stray_text();
  if (at_ + 1 == end_) return {};
  if (at_[1] == '/') throw Problem{"stray-end-tag", at_};
  if (rest().starts_with("<![") || !continues_markup(at_[1])) return stray_text();
  if (rest().starts_with("<!DOCTYPE")) return doctype();
  if (rest().starts_with("<?xml") && (is_blank(at_[5]) || at_[5] == '?')) return declaration();
  return at_[1] == '?' || at_[1] == '!' ? markup() : top_level_element();
}

Token Parser::top_level_element() {
  if (options_.strict && prolog_.has_element) throw Problem{"second-root", at_};
  if (!prolog_.dtd && options_.has_own_dtd && !prolog_.implied_dtd) {
    try {
      prolog_.implied_dtd = options_.host->implied_dtd();
    } catch (Problem& problem) {
      problem.at = at_;
      throw;
    }
  }
  const std::shared_ptr<Dtd>& dtd = prolog_.dtd ? prolog_.dtd : prolog_.implied_dtd;
  references_.use(dtd);
  elements_.use(dtd);
  prolog_.awaits_element = false;
  const Token token = start_tag();
  prolog_.has_element |= token.kind != Token::kUnfinished;
  return token;
}

// [23] XMLDecl. The input is UTF-8 by now, whatever encoding it names.
Token Parser::declaration() {
  if (options_.strict && input_.offset(at_) != prolog_.declaration_offset) {
    throw Problem{"misplaced-declaration", at_};
  }
  std::string_view text = rest().substr(0, rest().find('>'));
  check_size(text.size(), "the XML declaration", at_);
  const char* const closer = at_ + text.size();
  if (closer == end_) return {};
  text.remove_prefix(std::strlen("<?xml"));
  const std::string_view version = take_setting(text, "version").value_or("");
  const std::string_view encoding = take_setting(text, "encoding").value_or("UTF-8");
  const std::string_view standalone = take_setting(text, "standalone").value_or("no");
  if (!is_version(version) || !is_encoding_name(encoding) ||
      (standalone != "yes" && standalone != "no") || without_leading_blanks(text) != "?") {
    throw Problem{"declaration", at_};
  }
  references_.set_version(version);
  prolog_.dtd.reset();
  prolog_.awaits_element = true;
  prolog_.standalone = standalone == "yes";
  return take(Token::kNothing, closer + 1);
}

// [28] doctypedecl
Token Parser::doctype() {
  Prolog& prolog = prolog_;
  prolog.awaits_element = true;
  if (options_.strict && (prolog.dtd || prolog.has_element)) {
    throw Problem{"misplaced-doctype", at_};
  }
  if (prolog.last_dtd && prolog.last_standalone == prolog.standalone && prolog.doctype_fed == 0) {
    const std::string_view start = rest().substr(0, prolog.last_doctype.size());
    const size_t from = std::exchange(prolog.doctype_compared, start.size());
    const bool agrees =
        std::string_view(prolog.last_doctype).substr(from).starts_with(start.substr(from));
    if (agrees && start.size() < prolog.last_doctype.size() && !is_final_) return {};
    prolog.doctype_compared = 0;
    if (agrees && start.size() == prolog.last_doctype.size()) {
      prolog.dtd = prolog.last_dtd;
      return take(Token::kNothing, at_ + start.size());
    }
  }

  std::optional<Doctype> doctype;
  try {
    const size_t from = std::exchange(prolog.doctype_fed, rest().size());
    doctype = options_.host->read_doctype(rest().substr(from), is_final_, prolog.standalone);
  } catch (Problem& problem) {
    problem.at = at_;
    throw;
  }
  if (!doctype) return {};
  prolog.doctype_fed = 0;
  prolog.dtd = doctype->dtd;
  if (prolog.dtd->is_repaired) {
    repairs_.add(Repair::kDtd);  // and its end depended on what follows it
  } else {
    prolog.last_doctype.assign(at_, doctype->length);
    prolog.last_dtd = prolog.dtd;
    prolog.last_standalone = prolog.standalone;
  }
  return take(Token::kNothing, at_ + doctype->length);
}

Token Parser::stray_text() {
  if (options_.recover) {
    repairs_.add(Repair::kOutsideText);
    prolog_.in_stray_text = true;
    prolog_.stray_tail.clear();
    return take_stray_text(at_ + announced_length(*at_));
  }
  const std::string_view ahead = rest().substr(0, kExcerptBytes);
  std::string_view excerpt = ahead.substr(0, ahead.find('\n'));
  // A forbidden character may yet show that this is a binary file.
  if (excerpt.size() == ahead.size() && ahead.size() < kExcerptBytes && !is_final_) return {};
  while (excerpt.ends_with('\r')) excerpt.remove_suffix(1);
  throw Problem{"outside-text", at_, {std::string(excerpt)}};
}

Token Parser::skip_stray_text() {
  if (*at_ != '<') return take_stray_text(std::find(at_, end_, '<'));
  const std::optional<bool> is_markup = starts_markup(rest(), is_final_);
  if (!is_markup) return {};
  if (!*is_markup || announces_identifier(prolog_.stray_tail)) return take_stray_text(at_ + 1);
  prolog_.in_stray_text = false;
  return take(Token::kNothing, at_);
}

Token Parser::take_stray_text(const char* end) {
  std::string& tail = prolog_.stray_tail;
  tail.append(end - std::min<size_t>(end - at_, kStrayTailBytes), end);
  tail.erase(0, tail.size() - std::min(tail.size(), kStrayTailBytes));
  return take(Token::kNothing, end);
}

}  // namespace spex
