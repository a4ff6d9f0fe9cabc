#include "scan/tape.hpp"

#include <algorithm>

namespace spex {

namespace {

// An element that takes more input, more nodes or more copied bytes is not waited for.
constexpr size_t kLongestInput = 512 << 10, kMostNodes = 64 << 10, kMostDetailWords = 128 << 10;
// Positions start again before they can overflow.
constexpr uint32_t kLatestPosition = 1 << 28;
constexpr size_t kDetailsWords = sizeof(Tape::Details) / sizeof(uint64_t);
constexpr size_t kKeptBufferBytes = 4 << 20;

}  // namespace

Tape::Tape(const Input& input, const Bindings& bindings) : input_(input), bindings_(bindings) {
  for (size_t kind = 0; kind < std::size(other_names_); ++kind) {
    other_names_[kind].kind = TapeKind(kind);
    other_names_[kind].tape_bits = kHasOtherNodes;
  }
  make_room(1, 1);
  clear();
}

void Tape::make_room(size_t nodes, size_t attributes) {
  // One node more marks the end of the last one's attributes.
  if (const size_t used = pen.node - nodes_.data(); used + nodes + 1 > nodes_.capacity) {
    const size_t capacity = 2 * (used + nodes + 1);
    Room<TapeNode> larger{std::unique_ptr<TapeNode[]>(new TapeNode[capacity]), capacity};
    move_nodes(larger.data());
    nodes_ = std::move(larger);
  }
  const size_t used = pen.attribute - attributes_.data();
  if (used + attributes > attributes_.capacity) {
    const size_t capacity = 2 * (used + attributes);
    Room<TapeAttribute> larger{std::unique_ptr<TapeAttribute[]>(new TapeAttribute[capacity]),
                               capacity};
    move_attributes(larger.data());
    attributes_ = std::move(larger);
  }
}

void Tape::move_nodes(TapeNode* to) {
  if (pen.open) pen.open = to + (pen.open - first_);
  pen.node = std::copy(std::exchange(first_, to), pen.node, to);
}

TapeAttribute* Tape::first_attribute() const {
  return is_empty() ? pen.attribute : const_cast<TapeAttribute*>(attributes(*first_));
}

void Tape::move_attributes(TapeAttribute* to) {
  TapeAttribute* const from = first_attribute();
  pen.attribute = std::copy(from, pen.attribute, to);
  pen.attribute_zero += uintptr_t(to) - uintptr_t(from);
}

TapeNode& Tape::add_other(TapeKind kind, const char* lead, const char* at) {
  TapeNode& node = pen.add(other_names_[size_t(kind)], lead, at);
  pen.finish_leaf(node, at, at);
  return node;
}

void Tape::add_end_tag(const NameEntry& name, const char* lead, const char* at) {
  if (pen.open) return pen.leave(lead, at);
  add_other(TapeKind::kEndTag, lead, at);
  *pen.attribute++ = {&name, 0, 0};
}

void Tape::add_text(const char* lead, const char* at, std::string_view decoded) {
  add_other(TapeKind::kText, lead, at);
  add_string(decoded);
}

void Tape::add_comment(const char* at, std::string_view text) {
  add_other(TapeKind::kComment, at, at);
  add_string(text);
}

void Tape::add_instruction(const char* at, std::string_view target, std::string_view data) {
  add_other(TapeKind::kInstruction, at, at);
  add_string(data);
  add_string(target);
}

bool Tape::is_in_input(std::string_view text) const {
  return uintptr_t(text.data()) - uintptr_t(input_.begin()) < size_t(input_.end() - input_.begin());
}

void Tape::add_string(std::string_view text) {
  const bool is_copy = !text.empty() && !is_in_input(text);
  const uint32_t position = pen.position(is_copy || text.empty() ? input_.end() : text.data());
  if (is_copy || text.size() >= TapeAttribute::kHasDetails) {
    add_details(nullptr, {text.size(), 0, position, kNoNamespace, is_copy, false}, text);
  } else {
    *pen.attribute++ = {nullptr, position, uint16_t(text.size())};
  }
}

void Tape::add_attribute(const Attribute& attribute, int32_t binding) {
  std::string_view value = attribute.value;
  const bool is_plain = !attribute.is_decoded && binding < TapeAttribute::kMostBindings &&
                        value.size() < TapeAttribute::kHasDetails &&
                        value.data() == attribute.at + attribute.name->qualified.size() + 2;
  if (is_plain) {
    *pen.attribute++ = {attribute.name, pen.position(value.data()), uint16_t(value.size()),
                        uint16_t(2 * binding + attribute.is_id)};
    return;
  }
  if (!attribute.is_decoded && !is_verbatim_value(value))
    value = decode_value(value, value_buffer_);
  add_details(attribute.name,
              {value.size(), pen.position(attribute.at), pen.position(value.data()), binding,
               !is_in_input(value), attribute.is_id},
              value);
}

void Tape::add_details(const NameEntry* name, Details details, std::string_view value) {
  const size_t start = details_.size();
  *pen.attribute++ = {name, uint32_t(start + dropped_details_), TapeAttribute::kHasDetails};
  details_.resize(start + kDetailsWords + (details.is_copy ? value.size() / 8 + 1 : 0));
  new (&details_[start]) Details(details);
  if (details.is_copy)
    value.copy(reinterpret_cast<char*>(&details_[start + kDetailsWords]), value.size());
}

std::string_view Tape::string(const TapeAttribute& attribute) const {
  if (!attribute.has_details()) return raw_value(attribute);
  const Details& found = details(attribute);
  return {found.is_copy ? reinterpret_cast<const char*>(&found + 1) : pointer(found.value),
          found.size};
}

bool Tape::is_long_from(const TapeNode& node) const {
  const uint32_t end = pen.position(input_.end());
  return end - node.at > kLongestInput || end > kLatestPosition ||
         uintptr_t(pen.attribute) - pen.attribute_zero > kLatestPosition ||
         size_t(pen.node - &node) > kMostNodes || details_.size() > kMostDetailWords ||
         size_t(pen.attribute - attributes(node)) > 4 * kMostNodes;
}

std::span<TapeNode> Tape::unused() {
  pen.node->attributes = uintptr_t(pen.attribute) - pen.attribute_zero;
  return {first_, pen.node};
}

void Tape::use_up_to(TapeNode* node) {
  first_ = node;
  if (is_empty()) clear();
}

void Tape::clear() {
  first_ = nodes_.data();
  pen = {first_,
         nullptr,
         attributes_.data(),
         0,
         uintptr_t(input_.begin()),
         uintptr_t(attributes_.data())};
  details_.clear();
  dropped_details_ = hidden = 0;
  has_carriage_return = false;
  if (details_.capacity() > 4 * kMostDetailWords) details_.shrink_to_fit();
  if (value_buffer_.size() > kKeptBufferBytes) std::string().swap(value_buffer_);
}

const char* Tape::shorten() {
  // What is kept must be copied, so that waits until it is small beside what is dropped.
  const char* const first = pointer(first_->lead);
  if (first - input_.begin() < 4 * (input_.end() - first)) return input_.begin();
  move_attributes(attributes_.data());
  move_nodes(nodes_.data());
  if (!details_.empty()) drop_used_details();
  return first;
}

void Tape::drop_used_details() {
  const TapeAttribute* const kept =
      std::find_if(first_attribute(), pen.attribute,
                   [](const TapeAttribute& each) { return each.has_details(); });
  const size_t used = kept == pen.attribute ? details_.size() : kept->value - dropped_details_;
  details_.erase(details_.begin(), details_.begin() + used);
  dropped_details_ += used;
}

void Tape::follow_input(const char* was_at) {
  pen.input_zero = is_empty() ? uintptr_t(input_.begin())
                              : pen.input_zero + (uintptr_t(input_.begin()) - uintptr_t(was_at));
}

std::vector<const Binding*> StartTag::last_bindings(size_t most) const {
  std::vector<const Binding*> found;
  for (int32_t index = node_.scope / 2; index && found.size() < most; index = found.back()->outer) {
    found.push_back(tape_.binding(index));
  }
  std::ranges::reverse(found);
  return found;
}

}  // namespace spex
