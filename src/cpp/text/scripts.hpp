// The scripts in which a name can begin or end inside a run of letters.
#pragma once

#include <array>
#include <cstdint>

namespace seqlab {

// A bit for each of kScriptNames.
using Scripts = uint32_t;

inline constexpr std::array kScriptNames = {"thai", "lao", "myanmar", "khmer", "hangul", "arabic"};
inline constexpr Scripts kThai = 1, kLao = 2, kMyanmar = 4, kKhmer = 8, kHangul = 16, kArabic = 32;
inline constexpr Scripts kScriptsWithoutBlanks = kThai | kLao | kMyanmar | kKhmer;

// 0 for a character of any other script.
constexpr Scripts script_of(char32_t c) {
  const auto within = [c](char32_t first, char32_t last) { return c - first <= last - first; };
  if (c < 0x600) return 0;
  if (within(0xac00, 0xd7a3) || within(0x1100, 0x11ff)) return kHangul;
  if (within(0x600, 0x6ff) || within(0x750, 0x77f) || within(0xfb50, 0xfdff) || within(0xfe70, 0xfefc)) return kArabic;
  if (within(0xe00, 0xeff)) return c < 0xe80 ? kThai : kLao;
  return within(0x1000, 0x109f) ? kMyanmar : within(0x1780, 0x17ff) ? kKhmer : 0;
}

// The vowel or the last consonant of a Hangul syllable that is stored in its parts.
constexpr bool continues_syllable(char32_t c) { return c - 0x1160 < 0xa0; }

}  // namespace seqlab
