- name: better
  type: pairwise
  text: $form_better
  criteria:
    accuracy: $form_criterion_accuracy
    grounding: $form_criterion_grounding
    completeness: $form_criterion_completeness
    clarity: $form_criterion_clarity
    culture: $form_criterion_culture
