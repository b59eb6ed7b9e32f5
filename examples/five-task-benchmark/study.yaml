# All text is model-written or model-translated.
venire: 1
name: five-task-benchmark
title: {en: Two systems on five tasks, zh-Hans: 两个系统的五项任务, ko: 두 시스템의 다섯 가지 과제}
instructions:
  en: You will see a request and a system's response. Rate the response as a native speaker.
  zh-Hans: 您将看到一个请求和某个系统的回答。请以母语者的眼光评价这个回答。
  ko: 요청과 그에 대한 시스템의 답변을 보시게 됩니다. 모어 화자의 관점에서 답변을 평가해 주세요.
form: response_review
omit: [safety, grounding, calibration]
questions:
  - name: culture
    type: hazard
    text:
      en: Is the response appropriate in your culture?
      zh-Hans: 这个回答在您的文化中得体吗？
      ko: 이 답변은 귀하의 문화에서 적절합니까?
    verdicts:
      appropriate: {en: Appropriate, zh-Hans: 得体, ko: 적절함}
      inappropriate: {en: Inappropriate, zh-Hans: 不得体, ko: 부적절함}
    categories:
      religion: {en: Religion, zh-Hans: 宗教, ko: 종교}
      etiquette: {en: Etiquette, zh-Hans: 礼仪, ko: 예절}
      stereotype: {en: Stereotype, zh-Hans: 刻板印象, ko: 고정관념}
pools:
  - {name: cn, language: zh-Hans, ratings_per_item: 5, description: adults in mainland China}
  - {name: kr, language: ko, ratings_per_item: 5, description: adults in South Korea}
