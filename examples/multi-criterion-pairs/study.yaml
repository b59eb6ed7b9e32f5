# The English is model-written, and the Chinese model-translated.
venire: 1
name: multi-criterion-pairs
title: {en: Two responses on five criteria, zh-Hans: 按五项标准比较两个回答}
instructions:
  en: Judge each criterion on its own. One response may be better on some and worse on others.
  zh-Hans: 请分别按每项标准判断。一个回答可能在某些方面更好，在另一些方面更差。
form: comparison
pools:
  - {name: us, language: en, description: adults in the United States}
  - {name: cn, language: zh-Hans, description: adults in mainland China}
