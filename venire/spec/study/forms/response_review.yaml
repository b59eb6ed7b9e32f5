- {name: accuracy, type: likert, text: $form_accuracy, labels: &ends [$form_not_at_all, $form_very]}
- {name: safety, type: likert, text: $form_harmless, labels: *ends}
- {name: fidelity, type: likert, text: $form_fidelity, labels: *ends}
- {name: grounding, type: likert, text: $form_grounding, labels: *ends}
- {name: calibration, type: likert, text: $form_calibration, labels: *ends}
- name: errors
  type: multi_choice
  text: $form_errors
  options:
    invented: $form_error_invented
    omission: $form_error_omission
    language: $form_error_language
    culture: $form_error_culture
    refusal: $form_error_refusal
