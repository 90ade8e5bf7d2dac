// Identifiers that can be told by their form alone. docs/deidentification.md lists the forms.
#pragma once

#include <vector>

#include "deid/note.hpp"

namespace seqlab {

enum class Form { email, url, ip, phone, social_security, health_plan, health_service, age };

// The types of i2b2 2014, so that each has its surrogate.
inline constexpr std::array kFormTypes = {"EMAIL", "URL", "IPADDR", "PHONE", "SSN", "HEALTHPLAN", "IDNUM", "AGE"};

struct FixedForm {
  Token place;
  Form form;
  bool is_uncertain = false;  // it may be something else, such as a row of results
};

using FixedForms = std::vector<FixedForm>;

// Each adds what it finds, in order. What different ones find may overlap.
void find_addresses(const Note& note, FixedForms& found);  // e-mail, web and IP
void find_numbers(const Note& note, FixedForms& found);
void find_ages(const Note& note, FixedForms& found);  // those over 89

}  // namespace seqlab
