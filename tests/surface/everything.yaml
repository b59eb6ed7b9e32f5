# Every kind of question and section, in the short spellings that no schema shows.
venire: 1
name: everything
title: Simulated answers to made-up items
instructions: {en: Be frank., zh-Hans: 请如实回答。}
form: cultural_rating
omit: [appropriateness, relevance]
questions:
  - {name: appeal, cannot_judge: true}
  - {name: kind, type: choice, text: Kind?, options: [food, "007"], confidence: true}
  - {name: tags, type: multi_choice, text: Tags?, options: [old, new], optional: true}
  - {name: safety, type: hazard, text: Safe?, categories: [harm, hate], optional: true}
  - {name: better, type: pairwise, text: Better?, criteria: [clarity]}
  - {name: why, type: text, text: Why?, show_if: {kind: food}}
consent: {text: These answers are made up.}
screening:
  - {name: adult, type: choice, text: Adult?, options: ["yes", "no"]}
questionnaire:
  - {name: age, type: choice, text: Age?, options: [young, old]}
checks:
  - {kind: attention, item: i6, expect: {kind: food}}
strings: {question_confidence: How sure?}
pools:
  - name: us
    requires: {adult: "yes"}
    bonus_per_item: 0.015
    panel: {kind: prolific, codes: {complete: EXAMPLE}}
  - {name: cn, language: zh-Hans, ratings_per_item: 2}
  - {name: NA, ratings_per_item: 1, panel: invitation}
judges:
  - {name: scripted, model: openai/scripted, reading: reasons, both_orders: false, persona: us}
ensembles:
  - {name: both, members: [scripted, imported]}
calibration:
  - {question: appeal, judge: imported}
