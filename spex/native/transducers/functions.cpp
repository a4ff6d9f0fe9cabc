#include "transducers/functions.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>

#include "futures/sets.hpp"
#include "results/blocks.hpp"
#include "results/json_record.hpp"
#include "scan/characters.hpp"
#include "scan/kernel.hpp"
#include "tables/marks.hpp"
#include "transducers/numbers.hpp"

namespace spex {

namespace {

using Values = std::span<const Value>;
constexpr size_t kAbsent = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

size_t character_end(std::string_view text, size_t at) {
  do ++at;
  while (at < text.size() && !starts_character(text[at]));
  return at;
}

size_t skip_characters(std::string_view text, size_t at, double count) {
  for (; count > 0 && at < text.size(); --count) at = character_end(text, at);
  return at;
}

double round_half_up(double number) {
  const double below = std::floor(number);
  return number - below >= 0.5 ? std::copysign(below + 1, number) : below;
}

Value to_boolean(Runtime&, Values v) {
  return Value(v[0].is_string() ? !v[0].string().empty() : std::fabs(v[0].number()) > 0);
}

template <bool kStrict>
Value to_number(Runtime& runtime, Values v) {
  if (!v[0].is_string()) return Value(double(v[0].is_true()));
  return Value(read_number(runtime, v[0].string(), kStrict));
}

Value to_string(Runtime& runtime, Values v) {
  if (v[0].is_number()) return runtime.string(format_number(v[0].number()));
  return runtime.string(v[0].is_true() ? "true" : "false");
}

Value concat(Runtime& runtime, Values v) {
  std::string text;
  for (const Value& each : v) text += each.string();
  return runtime.string(text);
}

Value substring(Runtime& runtime, Values v) {
  const std::string_view text = v[0].string();
  const double start = round_half_up(v[1].number());
  const double after = v.size() > 2 ? start + round_half_up(v[2].number()) : INFINITY;
  if (!(start < after)) return runtime.string("");
  const double first = std::max(start, 1.0);
  const size_t begin = skip_characters(text, 0, first - 1);
  return runtime.string(text.substr(begin, skip_characters(text, begin, after - first) - begin));
}

Value substring_before(Runtime& runtime, Values v) {
  const size_t at = find_text(v[0].string(), v[1].string());
  return runtime.string(v[0].string().substr(0, at == kAbsent ? 0 : at));
}

Value substring_after(Runtime& runtime, Values v) {
  const size_t at = find_text(v[0].string(), v[1].string());
  return runtime.string(at == kAbsent ? "" : v[0].string().substr(at + v[1].string().size()));
}

Value normalize_space(Runtime& runtime, Values v) {
  std::string text(v[0].string().size(), '\0');
  size_t size = 0;
  bool after_space = true;
  for (const char c : v[0].string()) {
    const bool is_space = static_cast<unsigned char>(c) <= ' ' && is_xpath_space(c);
    text[size] = is_space ? ' ' : c;
    size += !(is_space && after_space);
    after_space = is_space;
  }
  return runtime.string(std::string_view(text).substr(0, size - (size && after_space)));
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

Value translate_bytes(Runtime& runtime, std::string_view text, std::string_view old,
                      std::string_view fresh) {
  int16_t table[256];
  for (int byte = 0; byte < 256; ++byte) table[byte] = byte;
  for (size_t at = old.size(); at-- > 0;) table[int(old[at])] = at < fresh.size() ? fresh[at] : -1;
  std::string result(text.size(), '\0');
  size_t size = 0;
  for (const unsigned char byte : text) {
    result[size] = table[byte];
    size += table[byte] >= 0;
  }
  return runtime.string(std::string_view(result).substr(0, size));
}

Value translate(Runtime& runtime, Values v) {
  const std::string_view text = v[0].string(), old = v[1].string(), fresh = v[2].string();
  if (is_ascii(old) && is_ascii(fresh)) return translate_bytes(runtime, text, old, fresh);
  std::string result;
  for (size_t at = 0, end; at < text.size(); at = end) {
    end = character_end(text, at);
    const std::string_view character = text.substr(at, end - at);
    const size_t found = old.find(character);
    if (found == kAbsent) {
      result += character;
    } else if (const size_t twin =
                   skip_characters(fresh, 0, count_characters(old.substr(0, found)));
               twin < fresh.size()) {
      result += fresh.substr(twin, character_end(fresh, twin) - twin);
    }
  }
  return runtime.string(result);
}

std::string with_case(std::string_view ascii, char from) {
  std::string text(ascii);
  for (char& c : text) c ^= (c >= from && c < from + 26) << 5;
  return text;
}

template <char kFrom>
Value change_case(Runtime& runtime, Values v) {
  return is_ascii(v[0].string()) ? runtime.string(with_case(v[0].string(), kFrom)) : Value();
}

Value is_sublanguage(Runtime&, Values v) {
  if (!is_ascii(v[0].string()) || !is_ascii(v[1].string())) return {};
  const std::string language = with_case(v[0].string(), 'A') + '-';
  return Value(language.starts_with(with_case(v[1].string(), 'A') + '-'));
}

Value string_join(Runtime& runtime, Values v) {
  std::string text;
  bool is_first = true;
  for (const Ref<Entry>& entry : in_document_order(v[0])) {
    if (!std::exchange(is_first, false)) text += v[1].string();
    text += (*entry->slots)[0].string();
  }
  return runtime.string(text);
}

// The functions that only tables use: see spex/output/packing.py.

Value pack_struct(Runtime& runtime, Values v) {
  std::string text;
  for (const Value& field : v) text.append(1, '\0').append(field.string());
  return runtime.string(text);
}

Value pack_list(Runtime& runtime, Values v) {
  std::string text(1, '\0');
  for (const Ref<Entry>& entry : in_document_order(v[0])) {
    text.append((*entry->slots)[0].string()).push_back('\0');
  }
  return runtime.string(text.append(kListEnd));
}

Value unless_several(Runtime& runtime, Values v) {
  const bool has_several =
      std::ranges::any_of(v.subspan(1), [](const Value& count) { return count.number() > 1; });
  return has_several ? runtime.string(kSeveral) : v[0];
}

Value strip_or_nil(Runtime& runtime, Values v) {
  const std::string_view text = stripped(v[0].string());
  return runtime.string(text.empty() ? kNil : text);
}

template <NumericReading kRead>
Value read_numeric(Runtime& runtime, Values v) {
  return kRead(runtime, v[0].string(), v.size() > 1 ? v[1].string() : std::string_view());
}

Value number_key(Runtime& runtime, Values v) {
  return std::isnan(v[0].number()) ? v[1] : runtime.string(format_number(v[0].number()));
}

}  // namespace

double parse_number(std::string_view text, bool strict) {
  text = without_outer_space(text);
  const bool is_negative = text.starts_with('-');
  if (is_negative || (!strict && text.starts_with('+'))) text.remove_prefix(1);

  size_t at = 0, digits = 0, decimals = 0;
  uint64_t mantissa = 0;
  const auto read_digits = [&] {
    const size_t start = at;
    for (; at < text.size() && is_digit(text[at]); ++at) mantissa = mantissa * 10 + text[at] - '0';
    return at - start;
  };
  digits = read_digits();
  if (at < text.size() && text[at] == '.') {
    ++at;
    digits += decimals = read_digits();
  }
  if (digits == 0) return strict || text != "INF" ? NAN : is_negative ? -INFINITY : INFINITY;
  double number;
  if (at == text.size() && digits <= 15) {
    // Both operands are exact, so the quotient is the nearest double.
    static constexpr double kPowers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                         1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    number = double(mantissa) / kPowers[decimals];
  } else {
    if (strict && at < text.size()) return NAN;
    const std::optional<double> parsed = parse_double(text);
    if (!parsed) return NAN;
    number = *parsed;
  }
  return is_negative ? -number : number;
}

std::string format_number(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  if (number == 0) return "0";
  char buffer[400];
  char* const limit = buffer + sizeof buffer;
  if (std::fabs(number) < 1e15) {
    return {buffer, std::to_chars(buffer, limit, number, std::chars_format::fixed).ptr};
  }
  // The fixed format would print every digit of a large integer, not the fewest that identify it.
  const std::string shortest(
      buffer, std::to_chars(buffer, limit, number, std::chars_format::scientific).ptr);
  const size_t exponent_at = shortest.find('e');
  const size_t whole_size = (number < 0) + 1 + std::stoi(shortest.substr(exponent_at + 1));
  std::string digits = shortest.substr(0, exponent_at);
  std::erase(digits, '.');
  if (digits.size() > whole_size) return digits.insert(whole_size, 1, '.');
  return digits.append(whole_size - digits.size(), '0');
}

size_t find_text(std::string_view text, std::string_view part) {
  if (part.size() < 2 || part.size() > text.size()) return text.find(part);
  // Only places where three of the bytes fit are compared in full.
  const size_t last = part.size() - 1, middle = last / 2;
  const Sample sample{part[0], part[middle], part[last], middle, last};
  const Block firsts = Block{} + sample.first, middles = Block{} + sample.middle,
              lasts = Block{} + sample.last;
  const auto fits_at = [&](size_t at) {
    return (load_block(&text[at]) == firsts) & (load_block(&text[at + middle]) == middles) &
           (load_block(&text[at + last]) == lasts);
  };
  if (text.size() < last + kBlockSize) return text.find(part);
  const size_t last_block = text.size() - last - kBlockSize;
  for (size_t at = 0, misses = 0;; at = std::min(at + kBlockSize, last_block)) {
    if (last_block - at >= kBlockBytes) {
      at += default_kernel().skip_to_sample(&text[at], last_block - at, sample);
    }
    if (const auto fits = fits_at(at); any_set(fits)) {
      for (uint32_t places = bits_of(fits); places; places &= places - 1) {
        const size_t place = at + std::countr_zero(places);
        if (text.substr(place, part.size()) == part) return place;
        misses += part.size();
      }
      if (misses > 4 * at + 4096) {  // a repetitive text
        const size_t found = find_in_linear_time(text.substr(at), part);
        return found == kAbsent ? kAbsent : at + found;
      }
    }
    if (at == last_block) return kAbsent;
  }
}

ScalarFunction find_function(std::string_view name) {
  static const std::map<std::string_view, ScalarFunction> kFunctions = {
      {"boolean", to_boolean},
      {"number", to_number<false>},
      {"strict-number", to_number<true>},
      {"string", to_string},
      {"equals",
       [](Runtime&, Values v) {
         return Value(v[0].is_string() ? v[0].string() == v[1].string() : v[0].is(v[1]));
       }},
      {"+", [](Runtime&, Values v) { return Value(v[0].number() + v[1].number()); }},
      {"-", [](Runtime&, Values v) { return Value(v[0].number() - v[1].number()); }},
      {"*", [](Runtime&, Values v) { return Value(v[0].number() * v[1].number()); }},
      {"div", [](Runtime&, Values v) { return Value(v[0].number() / v[1].number()); }},
      {"mod", [](Runtime&, Values v) { return Value(std::fmod(v[0].number(), v[1].number())); }},
      {"negate", [](Runtime&, Values v) { return Value(-v[0].number()); }},
      {"abs", [](Runtime&, Values v) { return Value(std::fabs(v[0].number())); }},
      {"floor", [](Runtime&, Values v) { return Value(std::floor(v[0].number())); }},
      {"ceiling", [](Runtime&, Values v) { return Value(std::ceil(v[0].number())); }},
      {"round", [](Runtime&, Values v) { return Value(round_half_up(v[0].number())); }},
      {"rounded", [](Runtime&, Values v) { return Value(mean_of(v[0], 1)); }},
      {"mean", [](Runtime&, Values v) { return Value(mean_of(v[0], v[1].number())); }},
      {"if", [](Runtime&, Values v) { return v[v[0].is_true() ? 1 : 2]; }},
      {"nan-if", [](Runtime&, Values v) { return v[0].is_true() ? Value(double(NAN)) : v[1]; }},
      {"number-key", number_key},
      {"concat", concat},
      {"contains",
       [](Runtime&, Values v) {
         return Value(find_text(v[0].string(), v[1].string()) != kAbsent);
       }},
      {"starts-with",
       [](Runtime&, Values v) { return Value(v[0].string().starts_with(v[1].string())); }},
      {"text-rank",
       [](Runtime&, Values v) { return Value(text_rank(v[0].string(), v[1].string())); }},
      {"number-rank", read_numeric<number_rank>},
      {"year-rank", read_numeric<year_rank>},
      {"rough-number", read_numeric<rough_number>},
      {"fine-key", read_numeric<fine_key>},
      {"key-order", [](Runtime&, Values v) { return Value(key_order(v[0], v[1])); }},
      {"ends-with",
       [](Runtime&, Values v) { return Value(v[0].string().ends_with(v[1].string())); }},
      {"substring", substring},
      {"substring-before", substring_before},
      {"substring-after", substring_after},
      {"string-length",
       [](Runtime&, Values v) { return Value(double(count_characters(v[0].string()))); }},
      {"normalize-space", normalize_space},
      {"translate", translate},
      {"lower-case", change_case<'A'>},
      {"upper-case", change_case<'a'>},
      {"is-sublanguage", is_sublanguage},
      {"string-join", string_join},
      {"pack-struct", pack_struct},
      {"pack-list", pack_list},
      {"unless-several", unless_several},
      {"strip-or-nil", strip_or_nil},
  };
  const auto found = kFunctions.find(name);
  return found == kFunctions.end() ? nullptr : found->second;
}

Value call_function(Runtime& runtime, const Network& network, const std::string& name,
                    ScalarFunction function, std::span<const Value> arguments) {
  if (Value result = function ? function(runtime, arguments) : Value(); !result.is_none()) {
    return result;
  }
  std::vector<std::string_view> texts;
  for (const Value& argument : arguments) texts.push_back(argument.string());
  return to_value(runtime, network.call_host(name, texts));
}

Value to_value(Runtime& runtime, const Scalar& scalar) {
  if (const auto* text = std::get_if<std::string>(&scalar)) return runtime.string(*text);
  if (const auto* number = std::get_if<double>(&scalar)) return Value(*number);
  return Value(std::get<bool>(scalar));
}

}  // namespace spex
