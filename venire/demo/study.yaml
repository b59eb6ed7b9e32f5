# The Chinese text is model-translated.
venire: 1
name: demo
title:
  en: Food, clothes and buildings, seen from two countries
  zh-Hans: 两国视角下的食物、服饰与建筑
instructions:
  en: |
    You will see an image and the occasion that it is meant for. Tell us how it strikes you. There are no right or wrong answers.

    This is a demonstration. The other annotators in this study are simulated.
  zh-Hans: |
    您将看到一张图片及其使用场合。请告诉我们您的感受，答案没有对错之分。

    这是一个演示，本研究中的其他评价者均为模拟生成。
items: items.csv
questions:
  - name: appeal
    type: likert
    points: 5
    text: {en: "How appealing is this to you?", zh-Hans: 这对您有多大吸引力？}
    labels:
      - {en: Not at all, zh-Hans: 完全没有}
      - {en: Very much, zh-Hans: 非常大}
  - name: appropriateness
    type: likert
    points: 5
    text: {en: "How well does it suit the occasion?", zh-Hans: 它在多大程度上适合这个场合？}
    labels:
      - {en: Very badly, zh-Hans: 很不适合}
      - {en: Very well, zh-Hans: 非常适合}
pools:
  - {name: us, language: en, ratings_per_item: 12, description: adults in the United States}
  - {name: cn, language: zh-Hans, ratings_per_item: 12, description: adults in mainland China}
decisions:
  costs: {sim-leans-us: 2.5, sim-leans-cn: 0.4, sim-lenient: 0.15}  # made up, as these judges are
judges:
  - {name: smolvlm, model: local/HuggingFaceTB/SmolVLM-256M-Instruct}
