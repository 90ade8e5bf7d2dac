#include "text/lexicon.hpp"

#include <algorithm>
#include <vector>

#include "base/flat_map.hpp"
#include "base/hash.hpp"
#include "text/unicode.hpp"

namespace seqlab {

constexpr std::array<WordList, 11> kWordLists = {{
    {"connective", kConnective, U"vs cf viz eg ie e.g i.e ej p.ej "},
    {"title", kTitle,
     U"dr drs mr mrs ms messrs prof profa rev sen gov sgt capt lt mt dra dres dras sr sra sres srta dña lic "
     U"av avd avda ctra crta pza pº urb sta sto gral "},
    {"abbreviation", kAbbreviation,
     U"approx aprox appt dept depto dpto univ hosp inst st ave blvd rd ft jr inc corp co ltd bros rep gen "
     U"incl excl esp resp subsp var ud uds vd apdo apto esc pta edif ed cdad mª ee uu col edf cra carr pso "
     U"hnos "},
    {"numbered", kNumbered,
     U"no nos nº nr num núm fig figs tab eq ref refs vol pp pág págs ch cap sec art suppl ver ext tel telf "
     U"tfno "
     U"tlf "
     U"tlfno km cp ca temp wt ht max min jan feb mar apr jun jul aug sep sept oct nov dec ene abr dic "},
    {"trailing", kTrailing,
     U"etc al sp spp mg mcg ml cc cm mm kg gr lb lbs oz sq hr hrs wk wks mo mos yr yrs tabs caps pt pts "
     U"subcu "
     U"izq izda dcha calif mass conn fla "},
    {"starter", kStarter,
     U"the a an this that these those there it its he she we they his her our their i you my in on at for "
     U"after before during however but if when while as no all both patient patients pt here thus "
     U"el la los las un una en se tras por con ante durante este esta paciente presenta "},
    {"linking", kLinking,
     U"the an of and or with without to in on at for from by as than that which is are was were be been has "
     U"have had his her their not de del el la los las un una en con sin por para que se su al "},
    {"prefix", kPrefix,
     U"un in im dis mis re de con com pro sub inter intra over under hyper hypo micro macro poly trans tachy "
     U"brady dys "},
    {"suffix", kSuffix,
     U"ed er ers est ing ings ly ness ment ments ion ions tion tions al ally ive ity ies es ary age ance able ful "
     U"less "},
    {"compound start", kCompoundStart,
     U"non self well long short high low half double single triple follow cross first second third two three four "
     U"five twenty thirty forty fifty sixty seventy eighty ninety alpha beta gamma delta kappa dose drug year "
     U"month week "},
    {"compound end", kCompoundEnd,
     U"induced related associated dependent independent based treated like free mediated specific term dose "
     U"controlled blind blinded resistant sensitive positive negative containing derived binding sided onset grade "
     U"risk type linked acting threatening old year years month months week weeks day days hour fold and "},
}};

namespace {

constexpr size_t kLongestWord = 11;

class Lexicon {
 public:
  Lexicon() {
    for (const WordList& list : kWordLists) {
      for (std::u32string_view rest = list.words; !rest.empty();) {
        const size_t size = rest.find(U' ');
        const auto [index, is_new] = index_of_.intern(hash_text(rest.substr(0, size)));
        if (is_new) roles_.push_back(0);
        roles_[index] |= list.role;
        rest.remove_prefix(size + 1);
      }
    }
  }

  unsigned roles(std::u32string_view folded) const {
    const uint32_t index = index_of_.find(hash_text(folded));
    return index == FlatMap::kMissing ? 0 : roles_[index];
  }

 private:
  FlatMap index_of_{1024};
  std::vector<uint16_t> roles_;
};

// Built when the library loads: a first use could race with a fork.
const Lexicon kLexicon;

}  // namespace

unsigned roles_of(std::u32string_view word) {
  if (word.size() > kLongestWord) return 0;
  char32_t folded[kLongestWord];
  std::ranges::transform(word, folded, [](char32_t c) { return fold_case(c); });
  return kLexicon.roles({folded, word.size()});
}

}  // namespace seqlab
