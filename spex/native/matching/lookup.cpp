// `lookup`: which of many constants a string or a number satisfies, as a set of their numbers.
// spex/network/lookup.py is its readable twin.
#include <algorithm>
#include <unordered_map>

#include "engine/specs.hpp"
#include "transducers/transducer.hpp"

namespace spex::matching {

namespace {

class Constants {
 public:
  explicit Constants(const LookupSpec& spec)
      : searches(spec.comparison == LookupSpec::kContains),
        is_prefix_(spec.comparison == LookupSpec::kStartsWith) {
    for (size_t place = 0; place < spec.constants.size(); ++place) {
      if (const auto* number = std::get_if<double>(&spec.constants[place])) {
        numbers_.emplace(*number, place);
        continue;
      }
      const std::string& text = std::get<std::string>(spec.constants[place]);
      texts_.emplace(text, place);
      longest = std::max(longest, text.size());
      if (!searches && !is_prefix_) continue;
      const std::string_view opening = std::string_view(text).substr(0, kOpening);
      std::vector<size_t>& sizes = sizes_[opening];
      if (std::ranges::find(sizes, text.size()) == sizes.end()) sizes.push_back(text.size());
      opening_sizes_ |= 1 << opening.size();
      may_open_[fingerprint(opening)] = true;
    }
  }

  template <class Found>
  void find(double number, Found found) const {
    if (const auto entry = numbers_.find(number); entry != numbers_.end()) found(entry->second);
  }
  template <class Found>
  void find(std::string_view text, Found found) const {
    if (!searches) return is_prefix_ ? find_prefixes(text, found) : find_equal(text, found);
    for (; !text.empty(); text.remove_prefix(1)) find_prefixes(text, found);
  }

  const bool searches;
  size_t longest = 0;

 private:
  static constexpr size_t kOpening = 4, kFingerprintBits = 18;

  static size_t fingerprint(std::string_view opening) {
    uint32_t word = 0;
    for (const char byte : opening) word = word << 8 | uint8_t(byte);
    return word * 0x9E3779B1u >> (32 - kFingerprintBits);
  }
  template <class Found>
  void find_equal(std::string_view text, Found& found) const {
    if (const auto entry = texts_.find(text); entry != texts_.end()) found(entry->second);
  }
  template <class Found>
  void find_prefixes(std::string_view text, Found& found) const {
    for (size_t size = 1; size <= std::min(kOpening, text.size()); ++size) {
      const std::string_view opening = text.substr(0, size);
      if (!(opening_sizes_ >> size & 1) || !may_open_[fingerprint(opening)]) continue;
      const auto entry = sizes_.find(opening);
      if (entry == sizes_.end()) continue;
      for (const size_t whole : entry->second) {
        if (whole <= text.size()) find_equal(text.substr(0, whole), found);
      }
    }
  }

  const bool is_prefix_;
  std::unordered_map<double, size_t> numbers_;
  std::unordered_map<std::string_view, size_t> texts_;
  std::unordered_map<std::string_view, std::vector<size_t>> sizes_;  // by the first bytes
  int opening_sizes_ = 0;
  std::vector<bool> may_open_ = std::vector<bool>(1 << kFingerprintBits);
};

// Without an input it reads the node's text, and keeps no more of it than the longest constant.
class Lookup final : public Transducer, Function {
 public:
  using Transducer::Transducer;

  Value annotate(const Node& node) override {
    if (!inputs.empty()) return when_known(*this, *Arguments(inputs, node));
    if (node.has_value() || node.is_leaf) return find(node.value());
    if (open_ == 0) stream.want_text(this);
    if (open_ == frames_.size()) frames_.emplace_back();
    Frame& frame = frames_[open_++];
    frame.depth = node.depth;
    frame.found = make_fold(runtime, {FoldKind::kSet});
    stream.notify_at_end(this, node.depth);
    return frame.found;
  }

  void text(std::string_view piece) override {
    const size_t longest = constants_->longest;
    for (size_t index = outermost_; index < open_; ++index) {
      Frame& frame = frames_[index];
      if (frame.found->is_wanted()) {
        frame.kept.append(constants_->searches ? piece : piece.substr(0, longest + 1));
        if (lookup_.comparison != LookupSpec::kEquals || frame.kept.size() > longest)
          add_found(frame);
        if (constants_->searches) {
          frame.kept.erase(0, frame.kept.size() - std::min(frame.kept.size(), longest));
        } else if (frame.kept.size() > longest) {
          frame.found->close();
        }
      }
      outermost_ += index == outermost_ && !frame.found->is_wanted();
    }
    if (outermost_ == open_) rest();
  }

  void end(uint32_t depth) override {
    if (open_ == 0 || frames_[open_ - 1].depth != depth) return;
    Frame& frame = frames_[open_ - 1];
    if (frame.found->is_wanted()) {
      add_found(frame);
      frame.found->close();
    }
    pop();
    if (outermost_ >= open_) rest();
  }

 private:
  struct Frame {
    uint32_t depth;
    std::string kept;
    Ref<Fold> found;
  };

  Value apply(std::span<const Value> arguments) override {
    return arguments[0].is_number() ? find(arguments[0].number()) : find(arguments[0].string());
  }
  template <class Key>
  Value find(Key key) {
    Value found;
    constants_->find(key, [&](size_t place) {
      found = extended(runtime, found, runtime.string(std::to_string(place)));
    });
    return found;
  }
  void add_found(Frame& frame) {
    const Value found = find(std::string_view(frame.kept));
    if (!found.is_none()) frame.found->add(Value(true), found);
  }

  void pop() {
    Frame& frame = frames_[--open_];
    frame.found = {};
    frame.kept.clear();
  }
  void rest() {
    while (open_) pop();
    outermost_ = 0;
    stream.want_no_text(this);
  }

  const LookupSpec& lookup_ = spec.as<LookupSpec>();
  const std::shared_ptr<const Constants> constants_ = shared_for<Constants>(lookup_);
  std::vector<Frame> frames_;        // Those from `open_` on only keep their buffers.
  size_t open_ = 0, outermost_ = 0;  // The frames before the outermost are answered.
};

const Kind kLookup("lookup", make<Lookup>);

}  // namespace

}  // namespace spex::matching
