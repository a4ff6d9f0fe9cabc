// Character and entity references by the current DTD, and the limit on their expansion.
#pragma once

#include <functional>
#include <unordered_map>

#include "scan/input.hpp"

namespace spex {

class References {
 public:
  // What a reference stands for: the text of an entity, or else characters.
  struct Meaning {
    std::string_view text;  // lasts until the next call, if it is not an entity's
    const Entity* entity = nullptr;
  };

  References(const ScanOptions& options, const Input& input, RepairCounts& repairs)
      : options_(options), input_(input), repairs_(repairs) {}
  void reset();

  // Null stands for the host's implied DTD, which is only fetched for an entity.
  void use(const std::shared_ptr<Dtd>& dtd);

  // XML 1.1 allows references to all control characters but NUL.
  void set_version(std::string_view version) { is_xml_1_1_ = version == "1.1"; }

  // The end of as much as may be meant as a reference. The text must end in a zero byte.
  const char* reference_end(const char* ampersand) const;

  // [67] Reference.
  Meaning resolve(std::string_view reference);

  // An entity that was used before, and stands for text no longer than the reference to it. It is
  // charged, and `length` is set. Null leaves the reference to `resolve`.
  const Entity* take_short_entity(const char* ampersand, size_t& length);

  // Counts bytes that the input does not contain against the limit.
  void charge(uint64_t size, const char* at);

  uint64_t expanded() const { return expanded_; }
  // The most by which the count of the latest `resume` could have been higher, within the limit.
  uint64_t headroom() const { return headroom_; }
  void resume(uint64_t expanded) {
    expanded_ = expanded;
    headroom_ = kNoLimit;
  }

  // [10] AttValue, normalised as CDATA (section 3.3.3). In an entity, line ends are normalised and
  // the expansion is charged already.
  void decode_attribute_value(std::string_view literal, bool in_entity, std::string& out);

  // Keeps the memory bounded. No Meaning may be in use.
  void trim() {
    if (remembered_bytes_ > kMaxRememberedBytes) forget_entities();
  }

 private:
  static constexpr size_t kMaxRememberedBytes = 8 << 20;
  static constexpr uint64_t kNoLimit = uint64_t{1} << 62;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::optional<std::string_view> character(std::string_view reference);
  const Entity& entity(std::string_view name, const char* at);
  void expand_in_attribute(std::string_view reference, bool in_entity, std::string& out);
  bool try_to_charge(uint64_t size, const char* at);
  void forget_entities();

  const ScanOptions& options_;
  const Input& input_;
  RepairCounts& repairs_;
  std::shared_ptr<Dtd> dtd_;
  std::unordered_map<std::string, Entity, Hash, std::equal_to<>> entities_;
  size_t remembered_bytes_ = 0;
  uint64_t expanded_ = 0, headroom_ = kNoLimit;
  char character_[4];
  bool is_xml_1_1_ = false;
  std::vector<std::string_view> waiting_;  // the rest of each entity that a value is in
};

}  // namespace spex
