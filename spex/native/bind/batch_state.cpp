// A batch as pickle carries it between the processes of one run: its buffers, as they lie in
// memory.
#include "bind/batches.hpp"
#include "bind/bytes.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

template <class Item>
nb::bytes saved(const std::vector<Item>& items) {
  return nb::bytes(items.data(), items.size() * sizeof(Item));
}

template <class Item>
void restore(std::vector<Item>& items, nb::handle bytes) {
  const BytesView view(bytes);
  items.resize((*view).size() / sizeof(Item));
  std::copy_n((*view).data(), items.size() * sizeof(Item), reinterpret_cast<char*>(items.data()));
}

template <class Column, class Visit>
void for_each_vector(Column& column, Visit visit) {
  const auto all = [&](auto&... vectors) { (visit(vectors), ...); };
  all(column.valid.bytes, column.truths.bytes, column.integers, column.floats, column.days,
      column.decimals, column.ends);
}

// A column type as pickle keeps it. The format is left out, since only conversion needs it.
nb::tuple type_state(const ColumnType& type) {
  nb::list children, names;
  for (const std::string& name : type.names) names.append(name.c_str());
  for (const ColumnType& child : type.children) children.append(type_state(child));
  return nb::make_tuple(int(type.kind), type.precision, type.scale, children, names);
}

ColumnType type_from(nb::handle state) {
  ColumnType type{ColumnType::Kind(nb::cast<int>(state[0])), nb::cast<int>(state[1]),
                  nb::cast<int>(state[2])};
  for (const nb::handle child : state[3]) type.children.push_back(type_from(child));
  for (const nb::handle name : state[4]) type.names.push_back(nb::str(name).c_str());
  return type;
}

nb::list column_state(const ColumnData& column) {
  nb::list parts;
  parts.append(column.size);
  parts.append(column.null_count);
  parts.append(nb::bytes(column.text.view().data(), column.text.size()));
  for_each_vector(column, [&](const auto& items) { parts.append(saved(items)); });
  for (const ColumnData& child : column.children) parts.append(column_state(child));
  return parts;
}

void restore_column(ColumnData& column, const nb::object& parts) {
  size_t next = 0;
  column.size = nb::cast<size_t>(parts[next++]);
  column.null_count = nb::cast<size_t>(parts[next++]);
  column.text.append(*BytesView(parts[next++]));
  for_each_vector(column, [&](auto& items) { restore(items, parts[next++]); });
  for (ColumnData& child : column.children) restore_column(child, parts[next++]);
}

}  // namespace

nb::tuple state_of(const Batch& batch) {
  nb::list headings, columns;
  for (const Heading& heading : *batch.schema) {
    headings.append(nb::make_tuple(heading.name.c_str(), type_state(heading.type)));
  }
  for (const ColumnData& column : batch.columns) columns.append(column_state(column));
  return nb::make_tuple(batch.table, headings, columns, saved(batch.offsets));
}

std::shared_ptr<Batch> batch_from(const nb::tuple& state) {
  const auto schema = std::make_shared<Schema>();
  for (const nb::handle heading : state[1]) {
    schema->push_back({nb::str(heading[0]).c_str(), type_from(heading[1])});
  }
  const auto batch = std::make_shared<Batch>(nb::cast<size_t>(state[0]), schema);
  for (size_t index = 0; index < schema->size(); ++index) {
    restore_column(batch->columns[index], state[2][index]);
  }
  restore(batch->offsets, state[3]);
  return batch;
}

}  // namespace spex
