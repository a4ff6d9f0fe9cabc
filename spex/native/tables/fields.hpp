// The fields of records, for automatic columns. The readable twin is spex/network/fields.py.
//
// A record's names are noted first, and counted only once it is known to be selected.
#pragma once

#include <string>
#include <vector>

#include "results/buffer.hpp"
#include "transducers/transducer.hpp"

namespace spex {

// Notes one record: its names, and the traits of its values.
class FieldNotes {
 public:
  void begin(const Node& node);
  void start_tag(StartTag& tag);
  void end_tag(const Name&);
  void text(std::string_view piece);
  void leaf(NodeKind, std::string_view, std::string_view) {}
  size_t size() const { return notes_.size(); }
  std::string_view finish();

 private:
  struct Level {
    bool is_bare, is_nil = false, has_text = false, has_children = false;
  };

  void note(char mark, std::string_view name);
  void close_level();

  Buffer notes_;
  std::string text_;  // since the latest start tag, as far as it could have a type
  std::vector<Level> levels_;
  bool is_too_deep_ = false;
};

// One field, as spex.engine.Fields has it.
struct CountedField {
  std::string path;
  uint64_t count = 0, traits = 0;
};

// Counts the fields in packed rows whose one cell has `FieldNotes`, in the order of their coming.
std::vector<CountedField> count_fields(std::string_view packed);

}  // namespace spex
