#include "tables/arrow.hpp"

namespace spex {

namespace {

constexpr int64_t kNullable = 2;

// What a schema or an array owns. A consumer may move a child out, and release it later.
template <class Node>
struct Holder {
  explicit Holder(std::vector<Node> its_children) : children(std::move(its_children)) {
    for (Node& child : children) pointers.push_back(&child);
  }
  static void release(Node* node) {
    const std::unique_ptr<Holder> holder(static_cast<Holder*>(node->private_data));
    for (Node& child : holder->children) {
      if (child.release) child.release(&child);
    }
    node->release = nullptr;
  }
  Node attached_to(Node node) {
    node.n_children = children.size();
    node.children = pointers.data();
    node.release = release;
    node.private_data = this;
    return node;
  }

  std::vector<Node> children;
  std::vector<Node*> pointers;
  std::string name;
  std::shared_ptr<Batch> batch;
  std::vector<const void*> buffers;
};

ArrowSchema field(const char* format, std::string name, std::vector<ArrowSchema> children = {}) {
  auto* const holder = new Holder<ArrowSchema>(std::move(children));
  holder->name = std::move(name);
  ArrowSchema schema{};
  schema.format = format;
  schema.name = holder->name.c_str();
  schema.flags = kNullable;
  return holder->attached_to(schema);
}

ArrowArray array(const std::shared_ptr<Batch>& batch, size_t length, size_t null_count,
                 std::vector<const void*> buffers, std::vector<ArrowArray> children = {}) {
  static const int64_t kNothing = 0;  // Only the validity may be null.
  for (size_t index = 1; index < buffers.size(); ++index) {
    if (!buffers[index]) buffers[index] = &kNothing;
  }
  auto* const holder = new Holder<ArrowArray>(std::move(children));
  holder->batch = batch;
  holder->buffers = std::move(buffers);
  ArrowArray made{};
  made.length = length;
  made.null_count = null_count;
  made.n_buffers = holder->buffers.size();
  made.buffers = holder->buffers.data();
  return holder->attached_to(made);
}

ArrowArray export_column(const std::shared_ptr<Batch>& batch, ColumnData& column, ColumnType type) {
  const void* const valid = column.null_count ? column.valid.bytes.data() : nullptr;
  const auto fixed = [&](const auto& values) {
    return array(batch, batch->size(), column.null_count, {valid, values.data()});
  };
  switch (type) {
    case ColumnType::kFloat:
      return fixed(column.floats);
    case ColumnType::kBool:
      return fixed(column.truths.bytes);
    case ColumnType::kDate:
      return fixed(column.days);
    case ColumnType::kInt:
    case ColumnType::kTimestamp:
      return fixed(column.integers);
    default:
      const ArrowArray strings = array(batch, column.ends.size() - 1, column.null_count,
                                       {valid, column.ends.data(), column.text.data()});
      if (type == ColumnType::kString) return strings;
      return array(batch, batch->size(), 0, {nullptr, column.list_ends.data()}, {strings});
  }
}

}  // namespace

ArrowSchema export_schema(const Schema& schema) {
  static constexpr const char* kFormats[] = {"u", "l", "g", "b", "tdD", "tsu:UTC", "+l"};
  std::vector<ArrowSchema> fields;
  for (const auto& [name, type] : schema) {
    std::vector<ArrowSchema> items;
    if (type == ColumnType::kList) items.push_back(field("u", "item"));
    fields.push_back(field(kFormats[int(type)], name, std::move(items)));
  }
  return field("+s", "", std::move(fields));
}

ArrowArray export_batch(const std::shared_ptr<Batch>& batch) {
  std::vector<ArrowArray> columns;
  for (size_t index = 0; index < batch->columns.size(); ++index) {
    columns.push_back(export_column(batch, batch->columns[index], (*batch->schema)[index].type));
  }
  return array(batch, batch->size(), 0, {nullptr}, std::move(columns));
}

}  // namespace spex
