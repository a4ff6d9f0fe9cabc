#include "scan/elements.hpp"

#include <span>
#include <tuple>
#include <utility>

namespace spex {
namespace {

constexpr std::string_view kXmlUri = "http://www.w3.org/XML/1998/namespace";
constexpr std::string_view kXmlnsUri = "http://www.w3.org/2000/xmlns/";
constexpr std::string_view kUndeclaredUri = "urn:spex:undeclared:";
constexpr std::string_view kXIncludeUri = "http://www.w3.org/2001/XInclude", kInclude = "include";
constexpr size_t kUsualDepth = 64, kFewAttributes = 32, kUsualUriBytes = 256;

// Names that XInclude may claim have these, so that the fast path needs no test of its own.
const ElementRules kEmptyRules;

// The further normalisation of an attribute whose type is not CDATA (section 3.3.3).
void collapse_spaces(std::string& value) {
  const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  value.erase(std::unique(value.begin(), value.end(), both_spaces), value.end());
  if (value.ends_with(' ')) value.pop_back();
  if (value.starts_with(' ')) value.erase(0, 1);
}

// Reads up to eight bytes beyond the value.
bool is_collapsed(std::string_view value) {
  if (value.starts_with(' ') || value.ends_with(' ')) return false;
  for (size_t at = 0; at + 1 < value.size(); at += 8) {
    const uint64_t first = load_word(&value[at]) ^ each_byte(' '),
                   second = load_word(&value[at + 1]) ^ each_byte(' ');
    if (const uint64_t pairs = bytes_below(first | second, 1)) {
      return at + first_byte(pairs) >= value.size();
    }
  }
  return true;
}

bool is_normal(std::string_view literal) {
  return is_verbatim_value(literal) && is_collapsed(literal);
}

// The usual kind of normal value has no blank at all.
bool is_one_token(std::string_view literal) {
  for (size_t at = 0; at < literal.size(); at += 8) {
    const uint64_t word = load_word(&literal[at]), found = bytes_below(word, '&' + 1);
    if (found) return at + first_byte(found) >= literal.size();
  }
  return true;
}

}  // namespace

Elements::Elements(const ScanOptions& options, References& references, RepairCounts& repairs)
    : options_(options),
      references_(references),
      repairs_(repairs),
      xml_(&names_.intern("xml")),
      xml_id_(&names_.intern("xml:id")),
      name_limit_(options.max_name_bytes),
      stack_(kUsualDepth, &names_.empty_name()) {
  bindings_.emplace_back();
  bindings_.push_back(std::make_unique<Binding>(Binding{"xml", std::string(kXmlUri)}));
  scopes_ = {{&names_.empty_name(), kUnbound, 0}, {xml_, kUnbound, 0}};
  names_.empty_name().binding = kNoNamespace;
  xml_->binding = kXmlNamespace;
  point_into_stack(0);
}

void Elements::reset() {
  top_ = stack_.data();
  end_scopes();
  if (!prefixes_.empty()) prefixes_.clear();
  use(nullptr);
  trim();
  if (options_.max_name_bytes < name_limit_) sweep_names();
  name_limit_ = options_.max_name_bytes;
}

void Elements::use(const std::shared_ptr<Dtd>& dtd) {
  if (dtd == dtd_) return;
  for (auto& [element, rules] : rules_) {
    element->rules = element->local == kInclude ? &kEmptyRules : nullptr;
  }
  rules_.clear();
  dtd_ = dtd;
  if (!dtd) return;
  for (const AttributeRule& declared : dtd->attributes) {
    if (declared.is_cdata && !declared.default_value) continue;
    NameEntry& element = names_.intern(declared.element);
    ElementRules& rules = rules_[&element];
    element.rules = &rules;
    const ElementRules::Rule rule{&names_.intern(declared.name), &declared};
    if (!declared.is_cdata) {
      rules.types.push_back(rule);
      rules.type_bits |= ElementRules::bit_of(*rule.name);
    }
    if (declared.default_value) rules.defaults.push_back(rule);
  }
  for (auto& [element, rules] : rules_) {
    std::ranges::sort(rules.types, {}, &ElementRules::Rule::name);
  }
}

void Elements::sweep_names() {
  std::for_each(stack_.data(), top_ + 1, [](NameEntry* name) { NameTable::keep(*name); });
  for (const Scope& scope : scopes_) NameTable::keep(*scope.prefix);
  NameTable::keep(*xml_id_);
  for (auto& [element, rules] : rules_) {
    NameTable::keep(*element);
    for (const auto& rule : rules.types) NameTable::keep(*rule.name);
    for (const auto& rule : rules.defaults) NameTable::keep(*rule.name);
  }
  names_.sweep();
}

void Elements::trim() {
  if (names_.is_crowded()) sweep_names();
  if (value_bytes_ > kMaxKeptValueBytes) {
    values_.clear();
    value_bytes_ = 0;
  }
  for (const int32_t index : ended_bindings_) {
    free_bindings_.push_back(index);
    if (bindings_[index]->uri.capacity() > kUsualUriBytes)
      std::string().swap(bindings_[index]->uri);
  }
  ended_bindings_.clear();
  ended_bytes_ = 0;
}

void Elements::make_room(const char* at) {
  const size_t open = depth();
  if (open >= options_.max_depth) throw Problem{"depth", at, {std::to_string(options_.max_depth)}};
  stack_.resize(2 * stack_.size());
  point_into_stack(open);
}

void Elements::point_into_stack(size_t depth) {
  top_ = stack_.data() + depth;
  last_slot_ = stack_.data() + std::min<uint64_t>(stack_.size() - 1, options_.max_depth);
  declaring_slot_ = stack_.data() + scopes_.back().depth;
}

std::string& Elements::value_storage(size_t index) {
  if (index >= values_.size()) values_.resize(index + 1);
  return values_[index];
}

void Elements::decode_attribute(size_t index, bool in_entity) {
  Attribute& attribute = tag_.attributes[index];
  std::string& value = value_storage(index);
  references_.decode_attribute_value(attribute.value, in_entity, value);
  value_bytes_ += value.size();
  attribute.value = value;
  attribute.is_decoded = true;
}

void Elements::complete_tag() {
  if (const ElementRules* rules = tag_.name->rules) {
    apply_types(*rules);
    add_defaults(*rules);
  }
  take_declarations();
  require_binding(*tag_.name, tag_.at);
  prefixed_.clear();
  for (Attribute& attribute : std::span(tag_.attributes.data(), tag_.attribute_count)) {
    if (!attribute.name->involves_namespaces) continue;
    require_binding(*attribute.name, attribute.at);
    attribute.is_id |= attribute.name == xml_id_;
    prefixed_.push_back(&attribute);
  }
  if (prefixed_.size() > 1) check_expanded_names();
  if (tag_.name->local == kInclude) note_include();
}

bool Elements::is_xinclude(const NameEntry& name) const {
  const int32_t binding = name.scope->binding;
  return name.local == kInclude && binding != kNoNamespace &&
         bindings_[binding]->uri == kXIncludeUri;
}

void Elements::note_include() {
  if (!tag_.name->rules) tag_.name->rules = &kEmptyRules;
  if (options_.is_own_xml || !is_xinclude(*tag_.name)) return;
  std::string_view href;
  for (const Attribute& each : std::span(tag_.attributes.data(), tag_.attribute_count)) {
    if (each.name->text != "href") continue;
    href = each.is_decoded ? each.value : decode_value(each.value, decoded_uri_);
  }
  options_.host->note_include(href);
}

bool Elements::complete_in_place(const NameEntry& name, std::span<TapeAttribute> attributes,
                                 const Tape& tape) const {
  if (name.scope->binding == kUnbound) return false;
  const ElementRules* const rules = name.rules;
  if (rules) {
    if (is_xinclude(name)) return false;
    for (const ElementRules::Rule& rule : rules->defaults) {
      if (attributes.empty() || rule.name->last_tag != tag_number_) return false;
    }
  }
  size_t prefixed = 0;
  for (TapeAttribute& attribute : attributes) {
    const NameEntry& own = *attribute.name;
    if (const ElementRules::Rule* const rule = rules ? rules->type_of(own) : nullptr) {
      if (!is_one_token(tape.raw_value(attribute)) && !is_normal(tape.raw_value(attribute)))
        return false;
      attribute.marks = rule->declared->is_id;
    }
    if (!own.involves_namespaces) continue;
    const int32_t binding = own.scope->binding;
    if (own.declared_prefix || binding == kUnbound || binding >= TapeAttribute::kMostBindings)
      return false;
    attribute.marks |= 2 * binding + (&own == xml_id_);
    const auto may_be_same = [&](const TapeAttribute& other) {
      return other.name->local == own.local;
    };
    if (prefixed++ && (attributes.size() > kFewAttributes ||
                       std::any_of(attributes.data(), &attribute, may_be_same))) {
      return false;
    }
  }
  return true;
}

void Elements::apply_types(const ElementRules& rules) {
  for (size_t index = 0; index < tag_.attribute_count; ++index) {
    Attribute& attribute = tag_.attributes[index];
    const ElementRules::Rule* const rule = rules.type_of(*attribute.name);
    if (!rule) continue;
    attribute.is_id = rule->declared->is_id;
    if (!attribute.is_decoded && is_normal(attribute.value)) continue;
    if (!attribute.is_decoded) decode_attribute(index, false);
    collapse_spaces(values_[index]);
    attribute.value = values_[index];
  }
}

void Elements::add_defaults(const ElementRules& rules) {
  const bool has_own_number = tag_.attribute_count > 0;  // a tag without attributes may have none
  for (const auto& [name, declared] : rules.defaults) {
    if (has_own_number && name->last_tag == tag_number_) continue;
    const std::string& value = *declared->default_value;
    references_.charge(name->text.size() + value.size(), tag_.at);
    attribute_slot(tag_.attribute_count++) = {name, tag_.at, value, true, declared->is_id};
  }
}

void Elements::take_declarations() {
  size_t kept = 0;
  for (size_t index = 0; index < tag_.attribute_count; ++index) {
    const Attribute& attribute = tag_.attributes[index];
    if (attribute.name->declared_prefix) {
      declare(attribute,
              attribute.is_decoded ? attribute.value : decode_value(attribute.value, decoded_uri_));
    } else {
      tag_.attributes[kept++] = attribute;
    }
  }
  tag_.attribute_count = kept;
}

// Namespaces [1] NSAttName
void Elements::declare(const Attribute& declaration, std::string_view uri) {
  const NameEntry& name = *declaration.name;
  NameEntry& prefix = *name.declared_prefix;
  if ((&prefix == xml_) != (uri == kXmlUri) || prefix.text == "xmlns" || uri == kXmlnsUri) {
    throw Problem{"reserved-namespace", declaration.at, {name.text, std::string(uri)}};
  }
  if (uri.empty() && !prefix.text.empty()) {
    throw Problem{"empty-namespace", declaration.at, {prefix.text}};
  }
  if (&prefix != xml_) bind(prefix, uri);
}

void Elements::bind(NameEntry& prefix, std::string_view uri) {
  if (!prefix.text.empty() && prefixes_.size() < kMostPrefixes) prefixes_.insert(prefix.text);
  if (free_bindings_.empty()) {
    free_bindings_.push_back(bindings_.size());
    bindings_.push_back(std::make_unique<Binding>());
  }
  const int32_t index = free_bindings_.back();
  free_bindings_.pop_back();
  Binding& binding = *bindings_[index];
  binding.outer = std::exchange(latest_binding_, index);
  binding.own_count = ++tag_.own_binding_count;
  binding.uri_hash.reset();
  binding.prefix = prefix.text;
  binding.uri = uri;
  binding.memo = -1;
  scopes_.push_back({&prefix, prefix.binding, depth() + 1});
  prefix.binding = index;
  declaring_slot_ = top_ + 1;
}

void Elements::require_binding(const NameEntry& name, const char* at) {
  NameEntry& prefix = *name.scope;
  if (prefix.binding != kUnbound) return;
  if (prefix.text == "xmlns") throw Problem{"name", at, {name.text}};
  if (!options_.recover) throw Problem{"undeclared-prefix", at, {prefix.text, name.text}};
  repairs_.add(Repair::kPrefix);
  bind(prefix, std::string(kUndeclaredUri) + prefix.text);
}

// Namespaces, section 6.3: two prefixes may stand for one URI.
void Elements::check_expanded_names() {
  const auto shares_first_prefix = [this](const Attribute* attribute) {
    return attribute->name->scope == prefixed_[0]->name->scope;
  };
  if (std::ranges::all_of(prefixed_, shares_first_prefix)) return;
  // The hash spares the comparison of URIs, which may be long.
  const auto expanded_name = [this](const Attribute* attribute) {
    Binding& binding = *bindings_[attribute->name->scope->binding];
    std::optional<size_t>& hash = binding.uri_hash;
    if (!hash) hash = std::hash<std::string>()(binding.uri);
    return std::tuple(*hash, attribute->name->local);
  };
  std::ranges::sort(prefixed_, {}, [&](const Attribute* attribute) {
    return std::pair(expanded_name(attribute), attribute);
  });
  for (size_t i = 1; i < prefixed_.size(); ++i) {
    const Attribute &earlier = *prefixed_[i - 1], &later = *prefixed_[i];
    if (expanded_name(&earlier) == expanded_name(&later) &&
        bindings_[earlier.name->scope->binding]->uri ==
            bindings_[later.name->scope->binding]->uri) {
      throw Problem{"duplicate-attribute", later.at, {later.name->text}};
    }
  }
}

void Elements::end_scopes() {
  for (; scopes_.back().depth > depth(); scopes_.pop_back()) {
    scopes_.back().prefix->binding = scopes_.back().outer_binding;
    const Binding& ended = *bindings_[latest_binding_];
    ended_bindings_.push_back(std::exchange(latest_binding_, ended.outer));
    ended_bytes_ += sizeof ended + ended.prefix.size() + ended.uri.size();
  }
  point_into_stack(depth());
}

}  // namespace spex
