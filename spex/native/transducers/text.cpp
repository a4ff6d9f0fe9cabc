// String values, and the functions of them that need not keep the text.
//
// One buffer serves all the open nodes that a reader was asked about. The outermost has the most
// text, so it is always the first that can be answered before its end.
#include <algorithm>

#include "engine/specs.hpp"
#include "results/buffer.hpp"
#include "tables/nil.hpp"
#include "transducers/numbers.hpp"
#include "transducers/transducer.hpp"

namespace spex {

namespace {

enum class Reading {
  kString,
  kNumber,
  kStrictNumber,
  kLength,
  kEquals,
  kStartsWith,
  kContains,
  kTextRank,
  kNumeric  // any `NumericReading`
};

template <Reading kReading>
class Reader final : public Transducer {
 public:
  using Transducer::Transducer;

  Value annotate(const Node& node) override {
    if constexpr (kReading == Reading::kString) {
      if (is_cell_ && node.kind == kElement && is_nil(*node.tag)) return runtime.string(kNil);
    }
    if (node.has_value() || node.is_leaf) return apply(node.value());
    if (frames_.empty()) stream.want_text(this);
    frames_.push_back({node.depth, length_, runtime.make<Future>()});
    stream.notify_at_end(this, node.depth);
    return frames_.back().answer;
  }

  void text(std::string_view piece) override {
    while (outermost_ < frames_.size() && !frames_[outermost_].answer->is_wanted()) ++outermost_;
    if (outermost_ == frames_.size()) return rest();
    if constexpr (kReading == Reading::kLength) {
      length_ += count_characters(piece);
    } else if constexpr (kReading == Reading::kContains) {
      search(piece);
    } else {
      keep(kReadsPrefix ? piece.substr(0, literal_.size() + 1) : piece);
      if constexpr (kReading != Reading::kString) answer_early(piece);
    }
    if (outermost_ == frames_.size()) rest();
  }

  void end(uint32_t depth) override {
    if (frames_.empty() || frames_.back().depth != depth) return;
    const Frame& frame = frames_.back();
    if (!frame.answer->is_wanted()) {
      // Nobody needs the answer any more.
    } else if constexpr (kReading == Reading::kLength) {
      frame.answer->settle(Value(double(length_ - frame.start)));
    } else {
      frame.answer->settle(kReading == Reading::kContains ? Value(false)
                                                          : apply(since(frame.start)));
    }
    frames_.pop_back();
    if (outermost_ == frames_.size()) rest();
  }

 private:
  struct Frame {
    uint32_t depth;
    uint64_t start;
    Ref<Future> answer;
  };
  static constexpr bool kReadsPrefix = kReading == Reading::kEquals ||
                                       kReading == Reading::kStartsWith ||
                                       kReading == Reading::kTextRank;
  static constexpr size_t kLongestPlainNumber = 4096;

  Value apply(std::string_view text) {
    switch (kReading) {
      case Reading::kString:
        return runtime.string(text);
      case Reading::kLength:
        return Value(double(count_characters(text)));
      case Reading::kEquals:
        return Value(text == literal_);
      case Reading::kStartsWith:
        return Value(text.starts_with(literal_));
      case Reading::kContains:
        return Value(find_text(text, literal_) != text.npos);
      case Reading::kTextRank:
        return Value(text_rank(text, literal_));
      case Reading::kNumeric:
        return read_numeric_(runtime, text, literal_);
      default:
        return Value(read_number(runtime, text, kReading == Reading::kStrictNumber));
    }
  }

  // The text from `start` on, as far as it was kept.
  std::string_view since(uint64_t start) const {
    return kept_.view().substr(kept_.size() - std::min<uint64_t>(length_ - start, kept_.size()));
  }
  void keep(std::string_view piece) {
    kept_.append(piece);
    length_ += piece.size();
    runtime.hold(account, piece.size());
  }
  void keep_only_last(size_t size) {
    if (size >= kept_.size()) return;
    runtime.hold(account, -int64_t(kept_.size() - size));
    kept_.drop_front(kept_.size() - size);
  }

  void answer_early(std::string_view piece) {
    const bool is_no_number = !kReadsPrefix && !may_be_numeric(piece);
    for (; outermost_ < frames_.size(); ++outermost_) {
      const std::string_view text = since(frames_[outermost_].start);
      if constexpr (kReadsPrefix) {
        const bool is_enough = kReading == Reading::kStartsWith && text.size() == literal_.size();
        if (literal_.starts_with(text) && !is_enough) break;
      } else if (!is_no_number) {
        // A long text is looked at each time that it has doubled.
        const bool has_doubled =
            std::bit_width(text.size()) > std::bit_width(text.size() - piece.size());
        size_t words = 0;
        if (text.size() > kLongestPlainNumber && has_doubled)
          for_each_word(text, [&](auto) { ++words; });
        if (words < 4) break;  // A date may have three.
      }
      frames_[outermost_].answer->settle(apply(text));
    }
    if (outermost_ && outermost_ < frames_.size())
      keep_only_last(length_ - frames_[outermost_].start);
  }

  // Keeps only the bytes with which a later piece could complete the literal.
  void search(std::string_view piece) {
    const size_t overlap = literal_.size() - 1;
    if (find_text(piece, literal_) != piece.npos) {
      for (; outermost_ < frames_.size(); ++outermost_) {
        frames_[outermost_].answer->settle(Value(true));
      }
      return;
    }
    const bool has_seam = kept_.size() > 0;
    keep(piece.substr(0, overlap));
    while (has_seam && outermost_ < frames_.size() &&
           since(frames_[outermost_].start).find(literal_) != piece.npos) {
      frames_[outermost_++].answer->settle(Value(true));
    }
    if (piece.size() > overlap) keep(piece.substr(std::max(overlap, piece.size() - overlap)));
    keep_only_last(overlap);
  }

  void rest() {
    frames_.clear();
    outermost_ = 0;
    keep_only_last(0);
    stream.want_no_text(this);
  }

  const std::string_view literal_ = spec.as<ReadSpec>().literal;
  const NumericReading read_numeric_ = find_numeric_reading(spec.as<ReadSpec>().function);
  const bool is_cell_ = spec.as<ReadSpec>().function == "cell";
  std::vector<Frame> frames_;
  size_t outermost_ = 0;  // The frames before it are answered.
  Buffer kept_;
  uint64_t length_ = 0;  // of all that was ever kept, or in characters for string-length
};

const Kind kRead("read", [](NodeStream& stream, const TransducerSpec& spec) {
  const std::string& function = spec.as<ReadSpec>().function;
  if (function == "number") return make<Reader<Reading::kNumber>>(stream, spec);
  if (function == "strict-number") return make<Reader<Reading::kStrictNumber>>(stream, spec);
  if (function == "string-length") return make<Reader<Reading::kLength>>(stream, spec);
  if (function == "equals") return make<Reader<Reading::kEquals>>(stream, spec);
  if (function == "starts-with") return make<Reader<Reading::kStartsWith>>(stream, spec);
  if (function == "contains") return make<Reader<Reading::kContains>>(stream, spec);
  if (function == "text-rank") return make<Reader<Reading::kTextRank>>(stream, spec);
  if (find_numeric_reading(function)) return make<Reader<Reading::kNumeric>>(stream, spec);
  return make<Reader<Reading::kString>>(stream, spec);
});

}  // namespace

}  // namespace spex
