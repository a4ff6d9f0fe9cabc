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
      column.ends, column.list_ends);
}

}  // namespace

nb::tuple state_of(const Batch& batch) {
  nb::list headings, columns;
  for (const Heading& heading : *batch.schema) {
    headings.append(nb::make_tuple(heading.name.c_str(), int(heading.type)));
  }
  for (const ColumnData& column : batch.columns) {
    nb::list parts;
    parts.append(column.null_count);
    parts.append(nb::bytes(column.text.view().data(), column.text.size()));
    for_each_vector(column, [&](const auto& items) { parts.append(saved(items)); });
    columns.append(parts);
  }
  return nb::make_tuple(batch.table, headings, columns, saved(batch.offsets));
}

std::shared_ptr<Batch> batch_from(const nb::tuple& state) {
  const auto schema = std::make_shared<Schema>();
  for (const nb::handle heading : state[1]) {
    schema->push_back({nb::str(heading[0]).c_str(), ColumnType(nb::cast<int>(heading[1]))});
  }
  const auto batch = std::make_shared<Batch>(nb::cast<size_t>(state[0]), schema);
  for (size_t index = 0; index < schema->size(); ++index) {
    ColumnData& column = batch->columns[index];
    const nb::object parts = state[2][index];
    size_t next = 0;
    column.null_count = nb::cast<size_t>(parts[next++]);
    column.text.append(*BytesView(parts[next++]));
    for_each_vector(column, [&](auto& items) { restore(items, parts[next++]); });
  }
  restore(batch->offsets, state[3]);
  return batch;
}

}  // namespace spex
