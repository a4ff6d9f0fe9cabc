// The open elements and their namespaces, and the start tag that is being put together.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "scan/names.hpp"
#include "scan/references.hpp"
#include "scan/tape.hpp"

namespace spex {

// What the DTD says about the attributes of one element.
struct ElementRules {
  struct Rule {
    NameEntry* name;
    const AttributeRule* declared;
  };

  const Rule* type_of(const NameEntry& name) const {
    if (!(type_bits & bit_of(name))) return nullptr;
    const auto found = std::ranges::lower_bound(types, &name, {}, &Rule::name);
    return found != types.end() && found->name == &name ? &*found : nullptr;
  }
  static uint64_t bit_of(const NameEntry& name) {
    return uint64_t{1} << (name.start.words[0] * 0x9E3779B97F4A7C15 >> 58);
  }

  uint64_t type_bits = 0;   // of the names in `types`
  std::vector<Rule> types;  // all but CDATA, ordered by the address of the name
  std::vector<Rule> defaults;
};

// A start tag is read in three steps: `begin_tag` and `attribute_slot` while its syntax is
// checked, which may be abandoned; `complete_tag`, if it needs that; and `open`.
class Elements {
 public:
  struct Tag {
    NameEntry* name = nullptr;
    const char* at = nullptr;
    std::vector<Attribute> attributes;  // It keeps its unused elements, so that no tag allocates.
    size_t attribute_count = 0, own_binding_count = 0;
  };

  Elements(const ScanOptions& options, References& references, RepairCounts& repairs);
  void reset();

  // Applies this DTD from now on, or none if it is null. No element may be open.
  void use(const std::shared_ptr<Dtd>& dtd);

  NameTable& names() { return names_; }
  // The table keeps the names of earlier inputs. This rules out those whose prefix shows it.
  bool may_be_of_this_input(const Name& name) const {
    return name.prefix.empty() || name.prefix == "xml" || prefixes_.size() == kMostPrefixes ||
           prefixes_.contains(std::string(name.prefix));
  }
  // Trimming keeps the memory bounded. No tag may be under way then, and the tape must be empty.
  bool needs_trimming() const {
    return names_.is_crowded() || value_bytes_ > kMaxKeptValueBytes ||
           ended_bytes_ > kMaxEndedBytes;
  }
  void trim();

  size_t depth() const { return top_ - stack_.data(); }
  bool is_outside() const { return top_ == stack_.data(); }
  const NameEntry& innermost() const { return **top_; }

  const Bindings& bindings() const { return bindings_; }
  // The index of the last declaration that is in scope, or 0.
  int32_t latest_binding() const { return latest_binding_; }

  // A number for the `last_tag` of its attributes' names, by which duplicates show.
  uint64_t begin_tag() { return ++tag_number_; }
  Attribute& attribute_slot(size_t index) {
    if (index == tag_.attributes.size()) tag_.attributes.resize(2 * index + 16);
    return tag_.attributes[index];
  }
  const Tag& tag() const { return tag_; }

  bool has_room() const { return top_ != last_slot_; }
  void make_room(const char* at);

  void set_tag(NameEntry& name, const char* at, size_t attribute_count) {
    tag_.name = &name;
    tag_.at = at;
    tag_.attribute_count = attribute_count;
    tag_.own_binding_count = 0;
  }
  // Whether a tag of this name needs `complete_tag`. So does one whose attributes involve
  // namespaces.
  static bool needs_completion(const NameEntry& name) {
    return name.rules || name.scope->binding == kUnbound;
  }
  // Decodes now what the tape cannot decode on demand.
  void decode_attribute(size_t index, bool in_entity);
  // Applies the DTD and the namespace declarations, and checks the prefixes.
  void complete_tag();
  // Completes the latest tag that was begun, if that takes no more than marking its attributes.
  // Otherwise it returns false.
  bool complete_in_place(const NameEntry& name, std::span<TapeAttribute> attributes,
                         const Tape& tape) const;

  void open(NameEntry& name) { *++top_ = &name; }
  void close() {
    if (top_-- == declaring_slot_) [[unlikely]] {
      end_scopes();
    }
  }

 private:
  static constexpr size_t kMaxKeptValueBytes = 4 << 20, kMaxEndedBytes = 256 << 10;

  // What undoes a binding.
  struct Scope {
    NameEntry* prefix;
    int32_t outer_binding;
    size_t depth;
  };

  void apply_types(const ElementRules& rules);
  void add_defaults(const ElementRules& rules);
  void take_declarations();
  void declare(const Attribute& declaration, std::string_view uri);
  void bind(NameEntry& prefix, std::string_view uri);
  void require_binding(const NameEntry& name, const char* at);
  void check_expanded_names();
  bool is_xinclude(const NameEntry& name) const;
  void note_include();
  void end_scopes();
  void point_into_stack(size_t depth);
  std::string& value_storage(size_t index);
  void sweep_names();

  const ScanOptions& options_;
  References& references_;
  RepairCounts& repairs_;
  static constexpr size_t kMostPrefixes = 256;
  std::unordered_set<std::string> prefixes_;  // those declared since the last reset
  NameTable names_;
  NameEntry *xml_, *xml_id_;
  uint64_t name_limit_;  // that every name in the table has passed
  Tag tag_;
  uint64_t tag_number_ = 0;

  std::vector<NameEntry*> stack_;  // the first slot stands for the document
  NameEntry** top_;
  NameEntry** last_slot_;       // that the stack's size and the limit allow
  NameEntry** declaring_slot_;  // of the innermost element that declares a namespace
  std::vector<Scope> scopes_;   // one for each binding in scope
  Bindings bindings_;
  int32_t latest_binding_ = 0;
  // The tape may still refer to a binding whose scope has ended, so only `trim` frees it.
  std::vector<int32_t> ended_bindings_, free_bindings_;
  size_t ended_bytes_ = 0;
  std::string decoded_uri_;

  std::shared_ptr<Dtd> dtd_;
  std::unordered_map<NameEntry*, ElementRules> rules_;
  std::deque<std::string> values_;  // decoded ones, by the attribute's index
  size_t value_bytes_ = 0;          // written to `values_` since it was last emptied
  std::vector<const Attribute*> prefixed_;
};

}  // namespace spex
