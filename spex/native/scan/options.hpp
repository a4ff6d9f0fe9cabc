// What the scanner is told, what it asks of its host, and how it fails.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spex {

// In the order of REPAIRS in spex/source/problems.py.
enum class Repair : uint8_t {
  kEncoding,
  kCharacter,
  kAmpersand,
  kHtmlEntity,
  kUnknownEntity,
  kPrefix,
  kDtd,
  kOutsideText,
};

struct RepairCounts {
  std::array<uint64_t, 8> by_kind{};
  void add(Repair kind) { ++by_kind[static_cast<size_t>(kind)]; }
};

// Bad input, inside the scanner. spex/source/problems.py has the words for each code.
struct Problem {
  std::string code;
  const char* at = nullptr;  // a host leaves this to the scanner
  std::vector<std::string> details = {};
  size_t distance = 0;  // from `at`
};

// Bad input, as it leaves the scanner.
struct ScanError : std::exception {
  std::string code;
  std::vector<std::string> details;
  uint64_t line = 0, column = 0, offset = 0;
  std::string element;        // the innermost open one
  std::string root, opening;  // to tell what else the input may be
  const char* what() const noexcept override { return code.c_str(); }
};

struct Entity {
  std::string text;
  uint64_t size = 0;  // with every nested reference expanded
  bool needs_parsing = false;
  std::optional<Repair> repair = {};  // what each use counts as
  bool is_external = false;
};

struct AttributeRule {
  std::string element, name;
  bool is_id = false, is_cdata = true;
  std::optional<std::string> default_value = {};
};

class Dtd {
 public:
  virtual ~Dtd() = default;
  // Throws a Problem for an entity that cannot be used, which includes a recursive one.
  virtual Entity entity(std::string_view name) = 0;

  std::vector<AttributeRule> attributes;
  bool is_repaired = false;
};

struct Doctype {
  size_t length;
  std::shared_ptr<Dtd> dtd;
};

// Does the rare things that are left to Python.
class ScanHost {
 public:
  virtual ~ScanHost() = default;
  // Takes the input from "<!DOCTYPE" on, piece by piece, until it answers. May throw a Problem.
  virtual std::optional<Doctype> read_doctype(std::string_view more, bool final,
                                              bool standalone) = 0;
  // The DTD of a document without a DOCTYPE.
  virtual std::shared_ptr<Dtd> implied_dtd() = 0;
  virtual void report(const RepairCounts& repairs) = 0;
  // Hears of an element of XInclude that is read as any other.
  virtual void note_include(std::string_view /*href*/) {}
};

struct Kernel;

// The fields of spex.options.Reading.
struct ScanOptions {
  bool strict = false;
  bool recover = false;
  bool has_own_dtd = false;  // the user named one, so it applies without a DOCTYPE too
  bool is_own_xml = false;
  uint64_t max_depth = 100'000;
  uint64_t max_name_bytes = 64 << 10;
  uint64_t max_attributes = 100'000;
  uint64_t max_token_bytes = 256 << 20;
  uint64_t max_expansion = 100;
  std::shared_ptr<ScanHost> host = {};
  const Kernel* kernel = nullptr;  // null for the default
};

}  // namespace spex
