#include "results/creeks.hpp"

#include "engine/specs.hpp"
#include "transducers/functions.hpp"

namespace spex {

namespace {

using Operator = Creeks::Operator;

constexpr size_t kInputs = 4;
constexpr std::string_view kRoles[] = {"select", "mark", "count", "sum", "min", "max", "avg"};

const Kind kCreeks("creeks", make<Creeks>);

size_t group_bytes(const Creeks::Group& group) {
  return 2 * sizeof group + (group.key ? group.key->size() : 0);
}

double result(const Operator& op, const Creeks::Group& group) {
  if (op.role == Operator::kCount) return group.count;
  if (op.role == Operator::kAvg) return group.sum.mean(group.count);
  return op.role == Operator::kSum ? group.sum.rounded() : group.extreme;
}

void append_aggregate(Buffer& out, const Operator& op, const Creeks::Group& group) {
  out.append('<');
  out.append(op.name);
  out.append(op.attributes);
  if (group.key) {
    out.append(' ');
    append_leaf(out, kAttribute, "key", *group.key);
  }
  out.append('>');
  out.append(format_number(result(op, group)));
  out.append("</");
  out.append(op.name);
  out.append('>');
}

}  // namespace

void Creeks::begin_pass(const Delivery&) {
  const CreeksSpec& creeks = spec.as<CreeksSpec>();
  top_ = creeks.top;
  message_at_ = sync_every_ = creeks.sync_every;
  messages = tags_ = level_ = 0;
  outlets.clear();
  queue_.clear();
  queued_.truncate(0);
  queued_inputs_.clear();
  next_token_ = next_byte_ = next_input_ = inputs_level_ = 0;
  size_t first_input = 0;
  for (const std::vector<CreeksSpec::Operator>& operators : creeks.outlets) {
    Outlet& outlet = outlets.emplace_back(sync_every_ == 1 ? 0 : creeks.creek_count + 1);
    for (const CreeksSpec::Operator& each : operators) {
      outlet.operators.push_back({Operator::Role(std::ranges::find(kRoles, each.role) - kRoles),
                                  each.role, each.attributes, each.level, each.context, first_input,
                                  each.is_grouped});
      first_input += kInputs;
    }
  }
}

Output::Figures Creeks::figures() const {
  uint64_t written_tags = 0, total_delay = 0;
  for (const Outlet& outlet : outlets) {
    written_tags += outlet.written_tags;
    total_delay += outlet.confluence.total_delay;
  }
  return {{"messages", messages}, {"written_tags", written_tags}, {"total_delay", total_delay}};
}

void Creeks::start(const Node& node) {
  if (node.depth == top_) {
    skips_tag_ = top_;
    stream.start_recording(this);
    return stream.notify_at_end(this, top_);
  }
  for (Outlet& outlet : outlets) {
    if (outlet.dropped_level && queue_.empty()) continue;
    for (Operator& op : outlet.operators) {
      if (op.level != node.depth - top_) continue;
      op.condition = input(op.first_input, node);
      if (op.role == Operator::kSelect || op.condition.is_false()) continue;
      op.value = input(op.first_input + 1, node);
      op.has_key = input(op.first_input + 2, node);
      op.key = input(op.first_input + 3, node);
    }
  }
  inputs_level_ = node.depth - top_;
  is_pending = true;
}

void Creeks::record_start_tag(StartTag& tag) {
  if (!queue_.empty()) {
    enqueue_start_tag(tag);
  } else if (inputs_level_) {
    waiting_tag_ = &tag;  // Most annotations are settled once the attributes have passed.
  } else if (!std::exchange(skips_tag_, false)) {
    open(tag, false);
  }
}

void Creeks::advance() {
  if (StartTag* const tag = std::exchange(waiting_tag_, nullptr); !tag) {
    if (!queue_.empty()) drain();
  } else if (!is_settled()) {
    enqueue_start_tag(*tag);
  } else {
    open(*tag, true);
    if (std::ranges::all_of(outlets, &Outlet::dropped_level)) {
      stream.stop_recording(this);
      stream.notify_at_end(this, top_ + level_);
    }
  }
  inputs_level_ = 0;
  is_pending = !queue_.empty();
}

// Whether all outlets know what they need for the next start tag.
bool Creeks::is_settled() const {
  const auto is_open = [](const Value& value) { return resolve(value).is_future(); };
  for (const Outlet& outlet : outlets) {
    if (outlet.dropped_level) continue;
    for (const Operator& op : outlet.operators) {
      if (op.level != level_ + 1) continue;
      const Value& holds = resolve(op.condition);
      if (holds.is_future()) return false;
      if (op.role == Operator::kSelect) {
        if (!holds.is_true()) break;
      } else if (holds.is_true() && (is_open(op.value) || is_open(op.has_key) || is_open(op.key))) {
        return false;
      }
    }
  }
  return true;
}

void Creeks::enqueue_start_tag(StartTag& tag) {
  const size_t begin = queued_.size();
  append_start_tag(queued_, tag);
  const size_t own = queued_.size();
  bool is_marked = false;
  for (Outlet& outlet : outlets) {
    for (Operator& op : outlet.operators) {
      if (op.level != inputs_level_) continue;
      is_marked |= op.role == Operator::kMark;
      for (Value* input : {&op.condition, &op.value, &op.has_key, &op.key}) {
        queued_inputs_.push_back(std::move(*input));
      }
    }
  }
  if (is_marked) append_inherited_declarations(queued_, tag);
  enqueue({Token::kStartTag, inputs_level_ != 0, uint32_t(queued_.size() - own)}, begin);
}

void Creeks::enqueue(Token token, size_t begin) {
  token.size = queued_.size() - begin;
  queue_.push_back(token);
  count_held_bytes();
}

void Creeks::drain() {
  for (; next_token_ < queue_.size(); ++next_token_) {
    const Token& token = queue_[next_token_];
    const std::string_view bytes = queued_.view().substr(next_byte_, token.size);
    const size_t own = token.size - token.inherited;
    const auto spell = [&](Buffer& out) { out.append(bytes.substr(0, own)); };
    if (token.has_inputs) {
      size_t next = next_input_;
      for (Outlet& outlet : outlets) {
        for (Operator& op : outlet.operators) {
          if (op.level != level_ + 1) continue;
          for (Value* input : {&op.condition, &op.value, &op.has_key, &op.key}) {
            *input = queued_inputs_[next++];
          }
        }
      }
      if (!is_settled()) return;
      next_input_ = next;
    }
    if (token.kind == Token::kStartTag) {
      open(token.has_inputs, spell, [&](Buffer& out) { out.append(bytes.substr(own)); });
    } else if (token.kind == Token::kEndTag) {
      close(bytes);
    } else {
      write(token.kind == Token::kText, spell);
    }
    next_byte_ += token.size;
  }
  queue_.clear();
  queued_.truncate(0);
  queued_inputs_.clear();
  next_token_ = next_byte_ = next_input_ = 0;
  count_held_bytes();
}

inline void Creeks::open(StartTag& tag, bool has_inputs) {
  open(
      has_inputs, [&](Buffer& out) { append_start_tag(out, tag); },
      [&](Buffer& out) { append_inherited_declarations(out, tag); });
}

template <class Spell, class SpellInherited>
void Creeks::open(bool has_inputs, Spell spell, SpellInherited inherited) {
  ++level_;
  ++tags_;
  for (Outlet& outlet : outlets) {
    if (has_inputs) {
      for (Operator& op : outlet.operators) {
        if (op.level == level_ && !outlet.dropped_level) apply(outlet, op, inherited);
      }
    }
    if (outlet.dropped_level) continue;
    spell(content(outlet, true));
    outlet.in_start_tag = true;
    ++outlet.written_tags;
  }
  after_tag();
}

template <class Spell>
void Creeks::apply(Outlet& outlet, Operator& op, Spell inherited) {
  const bool holds = resolve(op.condition).is_true();
  if (op.role == Operator::kSelect) {
    if (!holds) outlet.dropped_level = level_;
  } else if (holds && op.role == Operator::kMark) {
    outlet.marked_level = level_;
    Buffer& out = content(outlet, true);
    out.append('\0');
    if (resolve(op.has_key).is_true()) out.append('=');
    for (const Value* field : {&op.key, &op.value}) {
      out.append(resolve(*field).string());
      out.append('\0');
    }
    inherited(out);
    out.append('\0');
  } else if (holds) {
    add(op);
  }
}

void Creeks::add(Operator& op) {
  const bool has_key = op.is_grouped && resolve(op.has_key).is_true();
  const std::string_view key = has_key ? resolve(op.key).string() : "";
  Group* group = op.keyless;
  if (has_key) {
    const auto found = op.by_key.find(key);
    group = found == op.by_key.end() ? nullptr : found->second;
  }
  if (!group) {
    group = &op.groups.emplace_back();
    (has_key ? op.by_key[group->key.emplace(key)] : op.keyless) = group;
    runtime.held_bytes += group_bytes(*group);
  }
  const bool is_first = group->count++ == 0;
  if (op.role == Operator::kCount) return;
  const double number = resolve(op.value).number();
  if (op.role == Operator::kSum || op.role == Operator::kAvg) {
    group->sum.add(number);
  } else if (is_first || std::isnan(number) ||
             (op.role == Operator::kMin ? number < group->extreme : number > group->extreme)) {
    group->extreme = number;
  }
}

void Creeks::write_aggregates(Outlet& outlet) {
  for (Operator& op : outlet.operators) {
    if (op.role < Operator::kCount || op.context != level_) continue;
    const auto write = [&](const Group& group) {
      Buffer& out = content(outlet, true);
      append_aggregate(out, op, group);
      if (level_ == 0) out.append('\n');
    };
    if (op.groups.empty() && !op.is_grouped) write({});
    for (const Group& group : op.groups) {
      write(group);
      runtime.held_bytes -= group_bytes(group);
    }
    // Clearing takes as long as the table was ever large.
    if (op.by_key.bucket_count() > 64) op.by_key = decltype(op.by_key)();
    op.by_key.clear();
    op.groups.clear();
    op.keyless = nullptr;
  }
}

void Creeks::record_end_tag(const Name& name) {
  if (queue_.empty()) return close(name.qualified);
  const size_t begin = queued_.size();
  queued_.append(name.qualified);
  enqueue({Token::kEndTag}, begin);
}

void Creeks::close(std::string_view name) {
  if (level_ == 0) return;
  ++tags_;
  for (Outlet& outlet : outlets) {
    if (outlet.dropped_level) {
      if (outlet.dropped_level == level_) outlet.dropped_level = 0;
      continue;
    }
    write_aggregates(outlet);
    Buffer& out = outlet.confluence.piece(level_, 2 * tags_);
    if (std::exchange(outlet.in_start_tag, false)) {
      out.append("/>");
    } else {
      out.append("</");
      out.append(name);
      out.append('>');
    }
    if (outlet.marked_level == level_) {
      outlet.marked_level = 0;
      out.append('\0');
    }
    if (level_ == 1) out.append('\n');
    ++outlet.written_tags;
  }
  --level_;
  after_tag();
}

void Creeks::record_text(std::string_view piece) {
  write_or_enqueue(Token::kText, [&](Buffer& out) { append_escaped_text(out, piece); });
}

void Creeks::record_leaf(NodeKind kind, std::string_view name, std::string_view value) {
  write_or_enqueue(Token::kLeaf, [&](Buffer& out) { append_leaf(out, kind, name, value); });
}

template <class Spell>
void Creeks::write_or_enqueue(Token::Kind kind, Spell spell) {
  if (queue_.empty()) return write(kind == Token::kText, spell);
  const size_t begin = queued_.size();
  spell(queued_);
  enqueue({kind}, begin);
}

template <class Spell>
void Creeks::write(bool is_text, Spell spell) {
  if (level_ == 0 && is_text) return;
  for (Outlet& outlet : outlets) {
    if (outlet.dropped_level) continue;
    Buffer& out = content(outlet, false);
    spell(out);
    if (level_ == 0) out.append('\n');
  }
  if (sync_every_ > 1) count_held_bytes();
}

void Creeks::end(uint32_t depth) {
  if (depth > top_) {  // of an element that no outlet wanted
    stream.start_recording(this);
    return close({});
  }
  drain();
  stream.stop_recording(this);
  if (tags_ % sync_every_) ++messages;
  for (Outlet& outlet : outlets) {
    outlet.confluence.merge(2 * tags_);
    write_aggregates(outlet);
    outlet.confluence.merge(2 * tags_);
  }
  count_held_bytes();
}

inline Buffer& Creeks::content(Outlet& outlet, bool is_tag) {
  Buffer& out = outlet.confluence.piece(level_, 2 * tags_ + !is_tag);
  if (std::exchange(outlet.in_start_tag, false)) out.append('>');
  return out;
}

inline void Creeks::after_tag() {
  if (sync_every_ == 1) return void(++messages);
  if (tags_ == message_at_) send_message();
  count_held_bytes();
}

void Creeks::send_message() {
  ++messages;
  message_at_ += sync_every_;
  for (Outlet& outlet : outlets) outlet.confluence.merge(2 * tags_ + 1);
}

void Creeks::count_held_bytes() {
  runtime.held_bytes -= std::exchange(held_bytes_, 0);
  for (const Outlet& outlet : outlets) held_bytes_ += outlet.confluence.held_bytes();
  held_bytes_ +=
      queued_.size() + queue_.size() * sizeof(Token) + queued_inputs_.size() * sizeof(Value);
  runtime.held_bytes += held_bytes_;
}

}  // namespace spex
