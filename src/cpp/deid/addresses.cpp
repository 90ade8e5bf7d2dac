// E-mail addresses, URLs and IP addresses.
#include "deid/fixed_forms.hpp"

namespace seqlab {
namespace {

// Text in a script without blanks may touch an address.
bool is_name_character(Chars text, Place at) { return text.alphanumeric(at) && text.kind(at) != CharKind::letter; }

// The end of a host's name, such as "mail.example.org".
Place host_end(Chars text, Place at) {
  const auto goes_on = [&] { return is_one_of(text[at], U".-_") && is_name_character(text, at + 1); };
  while (is_name_character(text, at) || goes_on()) ++at;
  return at;
}

// The end of a URL's path, without the punctuation of the sentence around it.
Place path_end(Chars text, Place start) {
  Place end = start;
  while (is_name_character(text, end) || is_one_of(text[end], U"-._~:/?#@!$&'()*+,;=%")) ++end;
  while (end > start && is_one_of(text[end - 1], U".:?!'()*,;")) --end;
  return end;
}

// `word` is the first after the "@". Returns the end of the address, or 0. "q4h@10.30", "Dr@bedside" and
// "95%@RA.Denies" are none.
Place find_email(const Note& note, Place word, Place& start) {
  const Chars text = note.text;
  const Place sign = note[word].start - 1, end = host_end(text, sign + 1);
  if (text[sign - 1] == U'%') return 0;
  for (start = sign; is_name_character(text, start - 1) || is_one_of(text[start - 1], U"._%+-'");) --start;
  while (start < sign && !is_name_character(text, start)) ++start;
  for (Place at = sign + 1; start < sign && at < end; ++at) {
    if (text[at] == U'.' && text.letter(at + 1) && text.letter(at + 2)) return end;
  }
  return 0;
}

// Whether this word ends a host's name, as in "portal.example.org". In "pain.Net loss" a blank was lost.
bool is_domain(const Note& note, Place word) {
  return note.gap(word) == U"." && note.is(word, Cue::domain) && !note.is_capitalised(word);
}

Place host_start(Chars text, Place at, Place limit) {
  while (at > limit &&
         (is_name_character(text, at - 1) || (is_one_of(text[at - 1], U".-") && is_name_character(text, at - 2))))
    --at;
  return at;
}

// Whether this word is the first of four numbers such as "203.0.113.7". An enzyme's number and a version look alike.
bool is_ip4(const Note& note, Place word) {
  for (Place part = word; part < word + 4; ++part) {
    if (note.letters(part).size() > 3 || note.value(part) > 255 || (part > word && note.gap(part) != U"."))
      return false;
  }
  const auto is_joined = [&](Place next) {
    return note.gap(next) == U"." && note.is_number(next - 1) && note.is_number(next);
  };
  return !is_joined(word) && !is_joined(word + 4) && !(note.is(word - 1, Cue::version) && note.follows(word, U".:"));
}

// The end of an address such as "2001:db8::7" that starts here, or 0.
Place ip6_end(Chars text, Place start) {
  constexpr Place kLongest = 39;
  Place end = start, colons = 0, longest = 0, digits = 0;
  bool is_shortened = false;
  for (Place size = 0; end - start < kLongest; ++end) {
    if (text[end] == U':') {
      if (!text.alphanumeric(end + 1) && text[end + 1] != U':') break;
      is_shortened |= size == 0;
      ++colons, size = 0;
    } else if (text.digit(end) || fold_case(text[end]) - U'a' < 6) {
      longest = std::max(longest, ++size), digits += text.digit(end);
    } else {
      break;
    }
  }
  const bool fits = (is_shortened || colons == 7) && longest >= 3 && longest <= 4 && digits > 0;
  return fits && !text.alphanumeric(end) ? end : 0;
}

}  // namespace

void find_addresses(const Note& note, FixedForms& found) {
  const Chars text = note.text;
  Place done = 0;
  const auto add = [&](Place start, Place end, Form form) { found.push_back({token_of(start, done = end), form}); };
  for (Place word = 0; word < note.size(); ++word) {
    const Place start = note[word].start, end = note[word].end;
    const char32_t before = text[start - 1];
    const bool may_begin = text[end] == U':' || text[end] == U'.' || text.alphanumeric(end);
    if (start < done || !(may_begin || before == U'@' || before == U'.')) continue;
    Place first = 0;
    if (const Place stop = before == U'@' ? find_email(note, word, first) : 0) {
      add(first, stop, Form::email);
      Place last = word;
      while (note.has(last + 1) && note[last + 1].start < stop) ++last;
      // In "pain@rest.Denies" a blank may have been lost.
      found.back().is_uncertain = note.gap(last) == U"." && note.is_capitalised(last) && !note.is(last, Cue::domain);
    } else if (text[end] == U':' && text[end + 1] == U'/' && text[end + 2] == U'/') {
      add(start, path_end(text, end), Form::url);
    } else if (note.letters(word) == U"www" && note.gap(word + 1) == U".") {
      add(start, path_end(text, end), Form::url);
    } else if (is_domain(note, word)) {
      const Place host = host_end(text, start);
      add(host_start(text, start, done), is_one_of(text[host], U"/:?") ? path_end(text, host) : host, Form::url);
    } else if (is_ip4(note, word)) {
      add(start, note[word + 3].end, Form::ip);
    } else if (const Place last = text.alphanumeric(start - 1) ? 0 : ip6_end(text, start)) {
      add(start, last, Form::ip);
    }
  }
}

}  // namespace seqlab
