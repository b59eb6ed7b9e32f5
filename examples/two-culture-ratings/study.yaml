# The English is model-written, and the Chinese model-translated.
venire: 1
name: two-culture-ratings
title: {en: Everyday things and their occasions, zh-Hans: 日常事物与使用场合}
instructions:
  en: You will see an image and an occasion. Answer by your own taste; there are no right answers.
  zh-Hans: 您将看到一张图片和一个场合。请按自己的喜好作答，答案没有对错之分。
form: cultural_rating
questions:
  - {name: appropriateness, rationale: optional}
pools:
  - {name: us, language: en, ratings_per_item: 5, description: adults in the United States}
  - {name: cn, language: zh-Hans, ratings_per_item: 5, description: adults in mainland China}
