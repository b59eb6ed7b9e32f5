# A value that starts with $ is a key in locale/en.toml.
- {name: appropriateness, type: likert, text: $form_appropriateness, labels: &ends [$form_not_at_all, $form_very]}
- {name: appeal, type: likert, text: $form_appeal, labels: *ends}
- {name: relevance, type: likert, text: $form_relevance, labels: *ends}
