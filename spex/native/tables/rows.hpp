// The output `rows`: its writer's batch holds the packed rows of all tables.
#pragma once

#include "tables/records.hpp"

namespace spex {

class Rows final : public Output {
 public:
  using Output::Output;

  void begin_pass(const Delivery& delivery) override;
  void advance() override;
  bool is_decided() const override { return std::ranges::all_of(tables, &Records::is_decided); }
  bool is_at_rest() const override { return std::ranges::none_of(tables, &Records::has_waiting); }
  bool has_fixed_order() const override { return true; }  // within each table
  bool has_enough() const override { return quota_.is_used_up(); }
  uint64_t results() const override { return quota_.given; }

  // Empties the batch. After a fault that is an error, no further row comes.
  // If the batch has a FirstNumber, it gives nothing, and the caller must take the batch as it is.
  std::optional<std::vector<Converted>> convert_batch();

  std::vector<Records*> tables;

 private:
  const Conversion* conversion_ = nullptr;
  Quota quota_;
  uint64_t converted_ = 0;
};

}  // namespace spex
