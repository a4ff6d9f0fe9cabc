#include "scan/references.hpp"

#include <algorithm>

#include "scan/surrogates.hpp"

namespace spex {
namespace {

constexpr uint64_t kFreeExpansion = 8 << 20;

std::string_view predefined(std::string_view name) {
  if (name == "lt") return "<";
  if (name == "gt") return ">";
  if (name == "amp") return "&";
  if (name == "quot") return "\"";
  return name == "apos" ? "'" : "";
}

void append_with_blanks_as_spaces(std::string_view text, std::string& out) {
  for (char byte : text) out.push_back(is_blank(byte) ? ' ' : byte);
}

}  // namespace

void References::reset() {
  dtd_.reset();
  is_xml_1_1_ = false;
  forget_entities();
  resume(0);
}

void References::use(const std::shared_ptr<Dtd>& dtd) {
  if (dtd == dtd_) return;
  dtd_ = dtd;
  forget_entities();
}

void References::forget_entities() {
  if (!entities_.empty()) entities_.clear();
  remembered_bytes_ = 0;
}

const char* References::reference_end(const char* ampersand) const {
  const char* at = ampersand + 1 + (ampersand[1] == '#');
  while (is_name_byte(*at)) ++at;
  if (static_cast<size_t>(at - ampersand - 1) > options_.max_name_bytes) {
    throw Problem{"name-bytes", ampersand, {std::to_string(options_.max_name_bytes)}};
  }
  if (options_.recover && surrogate_pair(ampersand)) return ampersand + 2 * kSurrogateBytes;
  return at + (*at == ';');
}

References::Meaning References::resolve(std::string_view reference) {
  if (reference.ends_with(';')) {
    if (const auto text = character(reference)) return {*text};
    const std::string_view name = reference.substr(1, reference.size() - 2);
    if (const std::string_view text = predefined(name); !text.empty()) return {text};
    if (is_name(name)) {
      const Entity& found = entity(name, reference.data());
      if (found.repair) repairs_.add(*found.repair);
      return {found.text, &found};
    }
  }
  if (!options_.recover) throw Problem{"ampersand", reference.data()};
  repairs_.add(Repair::kAmpersand);
  return {reference};
}

// [66] CharRef
std::optional<std::string_view> References::character(std::string_view reference) {
  if (!reference.starts_with("&#")) return {};
  if (const char32_t joined = surrogate_pair(reference.data()); joined && options_.recover) {
    repairs_.add(Repair::kCharacter);
    return std::string_view(character_, encode_utf8(joined, character_) - character_);
  }
  const uint32_t base = reference[2] == 'x' ? 16 : 10;
  std::string_view digits = reference.substr(base == 16 ? 3 : 2);
  digits.remove_suffix(1);
  if (digits.empty()) return {};
  char32_t code = 0;
  for (char digit : digits) {
    if (digit_value(digit, base) == base) return {};
    code = std::min<char32_t>(code * base + digit_value(digit, base), 0x110000);
  }
  const bool is_allowed_control = code > 0 && code < ' ' && (is_xml_1_1_ || options_.is_own_xml);
  if (!is_character(code) && !is_allowed_control) {
    if (!options_.recover) {
      throw Problem{
          "character-reference", reference.data(), {std::string(reference), hexadecimal(code, 4)}};
    }
    repairs_.add(Repair::kCharacter);
    code = kReplacementCharacter;
  }
  return std::string_view(character_, encode_utf8(code, character_) - character_);
}

const Entity& References::entity(std::string_view name, const char* at) {
  if (const auto known = entities_.find(name); known != entities_.end()) return known->second;
  try {
    Entity fetched = (dtd_ ? dtd_ : options_.host->implied_dtd())->entity(name);
    remembered_bytes_ += sizeof fetched + name.size() + fetched.text.size();
    return entities_.emplace(name, std::move(fetched)).first->second;
  } catch (Problem& problem) {
    problem.at = at;
    throw;
  }
}

const Entity* References::take_short_entity(const char* ampersand, size_t& length) {
  const char* end = ampersand + 1;
  while (is_name_byte(*end)) ++end;
  if (*end != ';') return nullptr;
  const auto known = entities_.find(std::string_view(ampersand + 1, end - ampersand - 1));
  if (known == entities_.end()) return nullptr;
  const Entity& found = known->second;
  length = end + 1 - ampersand;
  if (found.needs_parsing || found.text.empty() || found.text.size() > length ||
      !try_to_charge(found.size, ampersand)) {
    return nullptr;
  }
  if (found.repair) repairs_.add(*found.repair);
  return &found;
}

bool References::try_to_charge(uint64_t size, const char* at) {
  const __uint128_t total = static_cast<__uint128_t>(expanded_) + size;
  const __uint128_t limit = std::max<__uint128_t>(
      kFreeExpansion, static_cast<__uint128_t>(options_.max_expansion) * input_.offset(at));
  if (total > limit) return false;
  expanded_ += size;
  headroom_ = std::min<__uint128_t>(headroom_, limit - total);
  return true;
}

void References::charge(uint64_t size, const char* at) {
  if (!try_to_charge(size, at)) {
    throw Problem{"expansion", at, {std::to_string(options_.max_expansion)}};
  }
}

void References::decode_attribute_value(std::string_view literal, bool in_entity,
                                        std::string& out) {
  out.clear();
  for (const char *at = literal.data(), *end = at + literal.size(); at != end;) {
    if (*at != '&') {
      if (in_entity || at[0] != '\r' || at[1] != '\n') out.push_back(is_blank(*at) ? ' ' : *at);
      ++at;
      continue;
    }
    const char* const after = reference_end(at);
    try {
      expand_in_attribute({at, static_cast<size_t>(after - at)}, in_entity, out);
    } catch (Problem& problem) {
      problem.at = at;
      throw;
    }
    at = after;
  }
}

void References::expand_in_attribute(std::string_view reference, bool in_entity, std::string& out) {
  waiting_.assign(1, reference);
  while (!waiting_.empty()) {
    std::string_view& rest = waiting_.back();
    const std::string_view text = rest.substr(0, rest.find('&'));
    if (text.find('<') != text.npos) throw Problem{"less-than"};
    append_with_blanks_as_spaces(text, out);
    rest.remove_prefix(text.size());
    if (rest.empty()) {
      waiting_.pop_back();
      continue;
    }
    const size_t length = reference_end(rest.data()) - rest.data();
    const Meaning meaning = resolve(rest.substr(0, length));
    rest.remove_prefix(length);
    if (!meaning.entity) {
      out.append(meaning.text);
      continue;
    }
    if (meaning.entity->is_external) throw Problem{"external-in-attribute"};
    // The size of the outermost entity includes the nested ones.
    if (!in_entity && waiting_.size() == 1) charge(meaning.entity->size, reference.data());
    if (meaning.entity->needs_parsing) {
      waiting_.push_back(meaning.text);
    } else {
      append_with_blanks_as_spaces(meaning.text, out);
    }
  }
}

}  // namespace spex
