// A libFuzzer target: tokens and errors may depend neither on the kernel, nor on where the input is
// cut, nor on how long they stay on the tape, nor on the names that the scanner has seen before.
// The first byte chooses the options.
#include "scan/scanner.hpp"

#include <cstdio>
#include <cstdlib>

namespace {

using namespace spex;

// Stands in for the DTD reader, which is written in Python.
class FixedDtd final : public Dtd {
 public:
  FixedDtd() {
    attributes = {{"a", "id", true, false},
                  {"a", "d", false, true, "default"},
                  {"b", "xmlns:p", false, false, "urn:p"},
                  {"b", "p:d", false, false, "x y"}};
  }

  Entity entity(std::string_view name) override {
    if (name == "short") return {"\xC3\xBC", 2};
    if (name == "long") return {"longer than\r\nits reference", 26};
    if (name == "empty") return {};
    if (name == "text") return {"&short;\r&#60;]", 16, true};
    if (name == "tags")
      return {"<a id=' &text; '>&long;<![CDATA[\r]]></a><!--c--><?p?>", 100, true};
    if (name == "open") return {"<a>", 3, true};
    if (name == "close") return {"</a>", 4, true};
    if (name == "cut") return {"<a b='", 6, true};
    if (name == "big") return {"b", 5 << 20};
    if (name == "nbsp") return {"\xC2\xA0", 0, false, Repair::kHtmlEntity};
    throw Problem{"undeclared-entity", nullptr, {std::string(name)}};
  }
};

class Host final : public ScanHost {
 public:
  explicit Host(std::string& log) : log_(log) {}

  std::optional<Doctype> read_doctype(std::string_view more, bool, bool) override {
    const size_t closer = more.find('>');
    length_ += closer == more.npos ? more.size() : closer + 1;
    if (closer == more.npos) return {};
    return Doctype{std::exchange(length_, 0), dtd_};
  }
  std::shared_ptr<Dtd> implied_dtd() override { return dtd_; }
  void report(const RepairCounts& repairs) override {
    for (uint64_t count : repairs.by_kind) log_ += "|" + std::to_string(count);
  }

 private:
  std::string& log_;
  std::shared_ptr<Dtd> dtd_ = std::make_shared<FixedDtd>();
  size_t length_ = 0;
};

void require(bool condition, const char* what, std::string_view a = {}, std::string_view b = {}) {
  if (condition) return;
  std::fprintf(stderr, "%s\n%s\n%s\n", what, std::string(a).c_str(), std::string(b).c_str());
  std::abort();
}

bool is_valid(std::string_view text) {
  while (!text.empty()) {
    const auto [code, length] = decode_utf8(text);
    if (length == 0 || !is_character(code)) return false;
    text.remove_prefix(length);
  }
  return true;
}

// Writes everything that it is given into two logs.
struct Logger {
  void start_element(StartTag& tag) {
    note("<", tag.name().qualified, tag.offset());
    note("in", tag.binding() ? tag.binding()->uri : "", tag.own_binding_count());
    for (const Binding* binding : tag.bindings()) note(binding->prefix, binding->uri, 0);
    for (size_t i = 0; i < tag.attribute_count(); ++i) {
      const Binding* const binding = tag.attribute_binding(i);
      note(tag.attribute_name(i).qualified, tag.attribute_value(i), tag.attribute_offset(i));
      note("in", binding ? binding->uri : "", tag.attribute_is_id(i));
    }
  }
  void end_element(const Name& name) { note("/", name.qualified, 0); }
  bool wants_text() const { return logs_text; }
  void text(std::string_view piece, uint64_t offset) {
    require(!piece.empty() && is_valid(piece), "a piece of text is empty or invalid", piece);
    if (!std::exchange(in_text, true)) {
      texts += "\n" + std::to_string(markup.size()) + " " + std::to_string(offset) + " ";
    }
    texts += piece;
  }
  void comment(std::string_view text, uint64_t offset) { note("!", text, offset); }
  void instruction(std::string_view target, std::string_view data, uint64_t offset) {
    note(target, data, offset);
  }

  void note(std::string_view kind, std::string_view text, uint64_t number) {
    in_text = false;
    markup.append(kind).append(" ").append(text).append(" " + std::to_string(number) + "\n");
  }

  bool logs_text = true, in_text = false;
  std::string markup = {}, texts = {};
};

ScanOptions options_from(uint8_t choice) {
  ScanOptions options{
      .strict = (choice & 3) == 1, .recover = (choice & 2) != 0, .has_own_dtd = (choice & 4) != 0};
  if (choice & 8) {
    options.max_depth = 3;
    options.max_name_bytes = 8;
    options.max_attributes = 2;
  }
  if (choice & 16) options.max_token_bytes = choice & 32 ? 12 : 300;
  return options;
}

// Leaves every element on the tape for as long as it may.
struct Waiter : Logger {
  Visit meet(StartTag& tag, bool may_wait) {
    if (may_wait) return Visit::kWait;
    start_element(tag);
    return Visit::kEnter;
  }
};

// Logs only how the input ends, and passes over every element that is whole.
struct Ignorer : Logger {
  Visit meet(StartTag& tag, bool) {
    return tag.node().is_open() ? Visit::kEnter : Visit::kPassOver;
  }
  void end_element(const Name&) {}
  bool wants_text() const { return false; }
  void comment(std::string_view, uint64_t) {}
  void instruction(std::string_view, std::string_view, uint64_t) {}
};

template <class Handler>
void scan(Scanner<Handler>& scanner, Logger& logger, std::string_view document, size_t piece_size) {
  try {
    for (size_t at = 0; at < document.size(); at += piece_size) {
      scanner.feed(document.substr(at, piece_size), at % 7 != 6);
    }
    scanner.close();
  } catch (const ScanError& error) {
    logger.note(error.code, error.element, error.offset);
    logger.note(error.root, std::to_string(error.line), error.column);
    for (const std::string& detail : error.details) logger.note("detail", detail, 0);
  }
  logger.note("tokens", "", scanner.tokens());
}

void compare_validity(std::string_view document) {
  static WindowIndex index;
  document = document.substr(0, kSliceBytes);
  std::string padded = "   " + std::string(document) + std::string(kBlockBytes, ' ');
  for (const Kernel& kernel : available_kernels()) {
    kernel.index(padded.data() + 3, document.data(), document.size(), index);
    require(index.is_valid == is_valid(document), "a kernel misjudges the characters", kernel.name);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view document(reinterpret_cast<const char*>(data) + 1, size - 1);
  compare_validity(document);

  Logger logger;
  ScanOptions options = options_from(data[0]);
  options.host = std::make_shared<Host>(logger.markup);
  Scanner<Logger> scanner(logger, options);
  scan(scanner, logger, document, size);
  const Logger expected = logger;

  const auto compare = [&](const Kernel& kernel, size_t piece_size, bool logs_text) {
    logger = {logs_text};
    options.kernel = &kernel;
    options.host = std::make_shared<Host>(logger.markup);
    scanner.reset(options);
    scan(scanner, logger, document, piece_size);
    require(logger.markup == expected.markup, "the markup differs", logger.markup, expected.markup);
    require(!logs_text || logger.texts == expected.texts, "the text differs", logger.texts,
            expected.texts);
  };
  for (const Kernel& kernel : available_kernels()) compare(kernel, size, true);
  const Kernel& fastest = available_kernels().front();
  compare(fastest, size, false);
  compare(fastest, 1, true);
  compare(fastest, 2 + size % 67, true);

  for (const size_t piece_size : {size_t{1}, 3 + size % 61}) {
    Waiter waiter;
    options.host = std::make_shared<Host>(waiter.markup);
    Scanner<Waiter> patient(waiter, options);
    scan(patient, waiter, document, piece_size);
    require(waiter.markup == expected.markup, "waiting changes the markup", waiter.markup,
            expected.markup);
    require(waiter.texts == expected.texts, "waiting changes the text", waiter.texts,
            expected.texts);
  }

  Ignorer ignorer;
  options.host = std::make_shared<Host>(ignorer.markup);
  Scanner<Ignorer> skipper(ignorer, options);
  scan(skipper, ignorer, document, size);
  require(expected.markup.ends_with(ignorer.markup), "passing over elements changes the outcome",
          ignorer.markup, expected.markup);
  return 0;
}
