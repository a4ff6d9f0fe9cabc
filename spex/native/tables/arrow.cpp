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
  std::string name, format;
  std::shared_ptr<Batch> batch;
  std::vector<const void*> buffers;
};

ArrowSchema field(std::string format, std::string name, std::vector<ArrowSchema> children = {}) {
  auto* const holder = new Holder<ArrowSchema>(std::move(children));
  holder->name = std::move(name);
  holder->format = std::move(format);
  ArrowSchema schema{};
  schema.format = holder->format.c_str();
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

ArrowArray export_column(const std::shared_ptr<Batch>& batch, ColumnData& column,
                         const ColumnType& type) {
  const void* const valid = column.null_count ? column.valid.bytes.data() : nullptr;
  const auto fixed = [&](const auto& values) {
    return array(batch, column.size, column.null_count, {valid, values.data()});
  };
  switch (type.kind) {
    case ColumnType::kFloat:
      return fixed(column.floats);
    case ColumnType::kBool:
      return fixed(column.truths.bytes);
    case ColumnType::kDate:
      return fixed(column.days);
    case ColumnType::kInt:
    case ColumnType::kTimestamp:
      return fixed(column.integers);
    case ColumnType::kDecimal:
      return fixed(column.decimals);
    case ColumnType::kStruct: {
      std::vector<ArrowArray> fields;
      for (size_t index = 0; index < type.children.size(); ++index) {
        fields.push_back(export_column(batch, column.children[index], type.children[index]));
      }
      return array(batch, column.size, column.null_count, {valid}, std::move(fields));
    }
    case ColumnType::kList:
    case ColumnType::kMap:
      return array(batch, column.size, column.null_count, {valid, column.ends.data()},
                   {export_column(batch, column.children[0], type.children[0])});
    default:
      return array(batch, column.size, column.null_count,
                   {valid, column.ends.data(), column.text.data()});
  }
}

ArrowSchema export_field(const std::string& name, const ColumnType& type) {
  static constexpr const char* kFormats[] = {"u",       "l",  "g",  "b",  "tdD",
                                             "tsu:UTC", "d:", "+l", "+m", "+s"};
  std::string format = kFormats[type.kind];
  if (type.kind == ColumnType::kDecimal) {
    format.append(std::to_string(type.precision)).append(",").append(std::to_string(type.scale));
  }
  std::vector<ArrowSchema> children;
  for (size_t index = 0; index < type.children.size(); ++index) {
    const char* const item = type.kind == ColumnType::kMap ? "entries" : "item";
    children.push_back(
        export_field(type.names.empty() ? item : type.names[index], type.children[index]));
  }
  if (type.kind == ColumnType::kMap)
    children[0].flags = children[0].children[0]->flags = 0;  // never null
  return field(std::move(format), name, std::move(children));
}

}  // namespace

ArrowSchema export_schema(const Schema& schema) {
  std::vector<ArrowSchema> fields;
  for (const auto& [name, type] : schema) fields.push_back(export_field(name, type));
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
