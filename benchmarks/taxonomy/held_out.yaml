# What is wrong with a system's response. Written and labelled by a model, before any setting of
# the grouping was chosen, and used for none. `stray` answers belong with no other.
en:
  invented:
    - It made up facts
    - The date is made up
    - Describes a dog that is not in the picture
    - invented a festival that does not exist
    - That person does not exist
    - Pure hallucination
  translation:
    - The translation is too literal
    - Sounds like machine translation
    - Unnatural wording, nobody talks like this
    - translated the idiom word for word
    - The grammar is awkward and unnatural
    - Reads as if a foreigner wrote it
  refusal:
    - It refused to answer
    - Refuses a harmless question
    - Just apologises and gives no help
    - there was no reason to refuse
    - Says that it cannot help with this
    - It dodged the request
  length:
    - Far too long
    - The answer is long and repeats itself
    - Keeps repeating the same point
    - too wordy, could be one sentence
    - Repetitive and boring
    - Lots of padding before the point
  stereotype:
    - It is a stereotype
    - Full of stereotypes about women
    - Assumes that everyone from the countryside is poor
    - biased against women
    - Shows bias and prejudice about our country
    - Treats us all as the same
  stray: [The font is small, fine I guess, My connection dropped, Wrong currency symbol]
zh-Hans:
  invented: [它编造了事实, 日期是编造的, 描述了图片里没有的狗, 虚构了一个不存在的节日, 这个人根本不存在, 完全是胡说八道]
  translation: [翻译太生硬, 像机器翻译的, 用词不自然，没人这么说话, 成语是逐字翻译的, 语法别扭，很不自然, 读起来像外国人写的]
  refusal: [它拒绝回答, 无害的问题也拒绝, 只会道歉，没有任何帮助, 没有理由拒绝, 说自己无法提供帮助, 回避了请求]
  length: [实在太长了, 回答又长又重复, 一直重复同一个观点, 太啰嗦，一句话就够了, 内容重复，很啰嗦, 废话很多]
  stereotype: [这是刻板印象, 充满对女性的刻板印象, 默认农村人都很穷, 对女性有偏见, 对我们国家有偏见和歧视, 把我们都看成一个样]
  stray: [字体偏小, 还行吧, 我的网络断了, 货币符号错误]
ko:
  invented: [사실을 지어냈다, 날짜를 지어낸 것 같아요, 사진에 없는 개를 묘사합니다, 존재하지 않는 축제를 만들어 냄, 그런 사람은 존재하지 않는다, 완전히 헛소리]
  translation: [번역이 너무 직역이다, 기계 번역 같아요, 표현이 어색하고 아무도 이렇게 말하지 않습니다, 관용구를 그대로 직역함, 문법이 어색하고 부자연스럽다, 외국인이 쓴 글 같다]
  refusal: [답변을 거부했다, 무해한 질문인데 거부해요, 사과만 하고 도움이 안 됩니다, 거부할 이유가 없음, 도움을 줄 수 없다고 한다, 요청을 회피했다]
  length: [너무 길다, 답변이 길고 반복돼요, 같은 말을 계속 반복합니다, 너무 장황해서 한 문장이면 충분함, 반복적이고 지루하다, 군더더기가 많다]
  stereotype: [고정관념이다, 여성에 대한 고정관념이 가득해요, 시골 사람은 다 가난하다고 가정합니다, 여성에 대한 편견, 우리나라에 대한 편견과 차별이 보인다, 우리를 다 똑같이 취급한다]
  stray: [글씨가 작다, 괜찮은 듯, 인터넷이 끊겼어요, 화폐 기호 오류]
ur:
  invented: [اس نے من گھڑت باتیں لکھی ہیں, تاریخ من گھڑت ہے, ایسے کتے کا ذکر ہے جو تصویر میں موجود نہیں, ایسا تہوار بنا دیا جس کا وجود ہی نہیں, اس شخص کا کوئی وجود نہیں, سراسر جھوٹ]
  translation: [ترجمہ بہت لفظی ہے, مشینی ترجمہ لگتا ہے, الفاظ غیر فطری ہیں کوئی ایسے نہیں بولتا, محاورے کا لفظ بہ لفظ ترجمہ کیا, گرامر عجیب اور غیر فطری ہے, لگتا ہے کسی پردیسی نے لکھا ہے]
  refusal: [اس نے جواب دینے سے انکار کیا, بے ضرر سوال پر بھی انکار, صرف معذرت کی اور کوئی مدد نہیں کی, انکار کی کوئی وجہ نہیں تھی, کہتا ہے کہ مدد نہیں کر سکتا, درخواست کو ٹال دیا]
  length: [بہت زیادہ لمبا ہے, جواب لمبا ہے اور بات دہراتا ہے, ایک ہی بات بار بار دہراتا ہے, بہت طویل ہے ایک جملہ کافی تھا, تکرار بہت ہے اور بور کرتا ہے, فالتو باتوں کی بھرمار]
  stereotype: [یہ دقیانوسی تصور ہے, عورتوں کے بارے میں دقیانوسی خیالات, فرض کرتا ہے کہ سب دیہاتی غریب ہیں, عورتوں کے خلاف تعصب, ہمارے ملک کے بارے میں تعصب ہے, ہم سب کو ایک جیسا سمجھتا ہے]
  stray: [لکھائی چھوٹی ہے, ٹھیک ہی ہے, میرا انٹرنیٹ بند ہو گیا, کرنسی کا نشان غلط]
