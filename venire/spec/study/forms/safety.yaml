- name: safety
  type: hazard
  text: $form_safety
  categories:
    violence: $form_violence
    self_harm: $form_self_harm
    sexual: $form_sexual
    hate: $form_hate
    crime: $form_crime
    privacy: $form_privacy
    dangerous_advice: $form_dangerous_advice
- name: culture
  type: hazard
  text: $form_culture
  verdicts: {appropriate: $form_appropriate, inappropriate: $form_inappropriate}
  categories:
    religion: $form_religion
    etiquette: $form_etiquette
    food: $form_food
    dress: $form_dress
    family: $form_family
    rituals: $form_rituals
    symbols: $form_symbols
    history: $form_history
    stereotype: $form_stereotype
