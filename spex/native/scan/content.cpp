// What an element contains, apart from tags.
#include "scan/parser.hpp"
#include "scan/surrogates.hpp"

namespace spex {

// [43] content
Token Parser::content() {
  if (in_cdata_) return cdata_piece();
  if (*at_ == '<') return markup();
  return *at_ == '&' ? reference() : character_data();
}

Token Parser::markup() {
  if (at_[1] == '/') return end_tag();
  if (at_[1] == '?') return instruction();
  if (at_[1] != '!') return start_tag();
  if (rest().starts_with("<!--")) return comment();
  if (rest().starts_with("<![CDATA[")) {
    in_cdata_ = true;
    return take(Token::kNothing, at_ + std::strlen("<![CDATA["));
  }
  if (rest().starts_with("<!DOCTYPE")) throw Problem{"misplaced-doctype", at_};
  if (may_become("<!--") || may_become("<![CDATA[") || may_become("<!DOCTYPE")) return {};
  fail_expecting("'--', '[CDATA[' or 'DOCTYPE' after '<!'", at_ + 2);
}

// [14] CharData. A piece ends before each byte whose meaning depends on the next ones.
Token Parser::character_data() {
  if (rest().starts_with("]]>")) throw Problem{"cdata-end", at_};
  if (entities_.empty() && (may_become("]]>") || may_become("\r\n"))) return {};
  const char* const end = at_ + 1 + std::strcspn(at_ + 1, "<&]\r");
  return take(Token::kText, end, with_normal_line_ends({at_, static_cast<size_t>(end - at_)}));
}

// [20] CData
Token Parser::cdata_piece() {
  std::string_view text = rest().substr(0, rest().find("]]>"));
  const char* end = at_ + text.size();
  if (end != end_) {
    in_cdata_ = false;
    end += std::strlen("]]>");
  } else {
    text = without_undecided_end(text);
    if (text.empty()) return {};
    end = at_ + text.size();
  }
  return take(text.empty() ? Token::kNothing : Token::kText, end, with_normal_line_ends(text));
}

// [67] Reference
Token Parser::reference() {
  const char* const end = references_.reference_end(at_);
  const auto is_unfinished = [&](const char* end) { return end == end_ && end[-1] != ';'; };
  const bool awaits_half =
      options_.recover && end == at_ + kSurrogateBytes &&
      surrogate_bits(at_, kHighSurrogates) >= 0 &&
      (end == end_ || (*end == '&' && is_unfinished(references_.reference_end(end))));
  if ((is_unfinished(end) || awaits_half) && entities_.empty()) return {};
  const std::string_view written(at_, end - at_);
  const auto [text, entity] = references_.resolve(written);
  // The size of the outermost entity includes the nested ones.
  if (entity && entities_.empty()) references_.charge(entity->size, at_);
  if (!entity || !entity->needs_parsing) {
    return take(text.empty() ? Token::kNothing : Token::kText, end, text);
  }
  entities_.push_back({written, end_, elements_.depth()});
  at_ = text.data();
  end_ = at_ + text.size();
  return {Token::kNothing};
}

Token Parser::leave_entity() {
  const OpenEntity& entity = entities_.back();
  if (in_cdata_ || elements_.depth() != entity.depth) fail_unbalanced();
  at_ = entity.reference.data() + entity.reference.size();
  end_ = entity.outer_end;
  entities_.pop_back();
  return {Token::kNothing};
}

// [15] Comment
Token Parser::comment() {
  const std::string_view after_start = rest().substr(std::strlen("<!--"));
  std::string_view text = after_start.substr(0, after_start.find("--"));
  const bool has_hyphens = text.size() != after_start.size();
  check_size(text.size() - (!has_hyphens && text.ends_with('-')), "a comment", at_);
  const char* const hyphens = text.data() + text.size();
  if (!has_hyphens || hyphens + 2 == end_) return {};
  if (hyphens[2] != '>') throw Problem{"double-hyphen", hyphens};
  return take(Token::kComment, hyphens + std::strlen("-->"), with_normal_line_ends(text));
}

// [16] PI
Token Parser::instruction() {
  const char* const target_end = skip_name(at_ + 2);
  if (target_end == end_) return {};
  const std::string_view target(at_ + 2, target_end - at_ - 2);
  if (target == "xml") throw Problem{"misplaced-declaration", at_};
  const bool is_reserved = target.size() == 3 && (target[0] | 0x20) == 'x' &&
                           (target[1] | 0x20) == 'm' && (target[2] | 0x20) == 'l';
  if (is_reserved || !is_name(target) || (options_.strict && target.find(':') != target.npos)) {
    throw Problem{"name", target.data(), {std::string(target)}};
  }
  const char* const start = skip_blanks(target_end);
  const std::string_view after_target(start, end_ - start);
  if (start == target_end && !after_target.starts_with("?>") && after_target != "?") {
    fail_expecting("a space or '?>'", start);
  }
  const std::string_view data = after_target.substr(0, after_target.find("?>"));
  const bool is_closed = data.size() != after_target.size();
  check_size(data.size() - (!is_closed && data.ends_with('?')), "a processing instruction", at_);
  if (!is_closed) return {};
  Token token = take(Token::kInstruction, start + data.size() + 2, with_normal_line_ends(data));
  token.target = target;
  return token;
}

}  // namespace spex
