- name: age
  type: choice
  text: $form_age
  options: {18-24: 18-24, 25-34: 25-34, 35-49: 35-49, 50-64: 50-64, 65+: $form_age_over}
- name: gender
  type: choice
  text: $form_gender
  options: {woman: $form_woman, man: $form_man, another: $form_another_gender}
- name: education
  type: choice
  text: $form_education
  options: {primary: $form_primary, secondary: $form_secondary, tertiary: $form_tertiary}
- name: grew_up
  type: choice
  text: $form_grew_up
  options: {city: $form_city, town: $form_town, countryside: $form_countryside}
- name: lived_abroad
  type: choice
  text: $form_abroad
  options: {yes: $question_yes, no: $question_no}
