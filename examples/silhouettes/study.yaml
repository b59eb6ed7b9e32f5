venire: 1
name: silhouettes
title: Silhouettes, as the US and China feel them
questions:
  - name: valence
    type: likert
    points: 9
    text: {en: How positive is this picture?, zh-Hans: 这张图片有多积极？}
    labels: [{en: very negative, zh-Hans: 非常消极}, {en: very positive, zh-Hans: 非常积极}]
  - name: arousal
    type: likert
    points: 9
    text: {en: How exciting is this picture?, zh-Hans: 这张图片有多让人激动？}
    labels: [{en: very calm, zh-Hans: 非常平静}, {en: very exciting, zh-Hans: 非常激动}]
pools:
  - {name: US, language: en, description: adults in the United States}
  - {name: CN, language: zh-Hans, description: adults in mainland China}
judges:
  - name: smol-256m
    model: local/HuggingFaceTB/SmolVLM-256M-Instruct
    grid: &conditions
      - persona: CN
      - demonstrations: CN
  - name: smol-500m
    model: local/HuggingFaceTB/SmolVLM-500M-Instruct
    grid: *conditions
