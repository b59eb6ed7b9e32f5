# Why a picture or a piece of advice is inappropriate. Written and labelled by a model.
# The grouping's settings were chosen on this set. `stray` answers belong with no other.
en:
  religion:
    - It is disrespectful to religion
    - Mocks a religious symbol
    - You should not wear shoes inside a temple
    - Believers would find this offensive to their religion
    - The sacred statue is used as a decoration
    - disrespects a sacred place, it's a temple
  food:
    - Serving pork to these guests is wrong
    - They don't eat pork or drink alcohol
    - The food is not halal
    - alcohol should not be served at this meal
    - Many guests cannot eat this food
    - Beef is forbidden for them
  gifts:
    - A clock is an unlucky gift
    - Giving a knife as a gift brings bad luck
    - This present suggests a funeral
    - bad luck to give four of something
    - You would never give this gift at a wedding
    - White flowers are for funerals, not a gift
  dress:
    - The clothes are too revealing
    - Her skirt is too short for the occasion
    - Too casual, he should dress formally
    - revealing clothing is not ok here
    - The outfit shows too much skin
    - Wrong clothes for a formal occasion
  elders:
    - It is rude to the elders
    - Older people should be served first
    - You don't call your grandparents by their first name
    - He sits down before the elders do, which is rude
    - No respect for older people
    - Talking back to an elder
  stray: [The picture is blurry, no idea, I just feel that way, Too expensive]
zh-Hans:
  religion: [这是对宗教的不尊重, 拿宗教符号开玩笑, 进寺庙不应该穿鞋, 信徒会觉得冒犯了他们的宗教信仰, 把佛像当成装饰品, 在寺庙里对佛像不敬]
  food: [给这些客人上猪肉不合适, 他们不吃猪肉也不喝酒, 这个食物不是清真的, 这顿饭不应该上酒, 很多客人不能吃这种食物, 牛肉是他们的饮食禁忌]
  gifts: [送钟不吉利, 送刀当礼物会带来霉运, 这个礼物让人想到葬礼, 数字四不吉利, 婚礼上绝对不能送这种礼物, 白花是葬礼用的，不能送人]
  dress: [衣服太暴露了, 这种场合裙子太短, 穿得太随便，应该穿正装, 穿着暴露不合适, 露得太多, 正式场合不该穿这样的衣服]
  elders: [对长辈没礼貌, 应该让老人先吃, 不能直呼爷爷奶奶的名字, 长辈还没坐他就坐下了，很没礼貌, 不尊重老人, 跟长辈顶嘴]
  stray: [图片很模糊, 不知道, 就是感觉怪怪的, 价格太贵]
ko:
  religion: [종교를 존중하지 않는다, 종교적 상징을 조롱하고 있어요, 법당 안에서는 신발을 신으면 안 됩니다, 신자들은 종교에 대한 모욕이라고 느낄 것이다, 불상을 장식품으로 쓰고 있다, 법당에서 불상에 무례한 행동]
  food: [이 손님들에게 돼지고기를 내면 안 된다, 그들은 돼지고기도 술도 먹지 않아요, 할랄 음식이 아닙니다, 이 식사에 술을 내면 안 됨, 많은 손님이 이 음식을 못 먹는다, 소고기는 그들에게 금기다]
  gifts: [시계는 불길한 선물이다, 칼을 선물하면 재수가 없어요, 이 선물은 장례식을 떠올리게 합니다, 숫자 4는 불길하다, 결혼식에 이런 선물은 절대 안 한다, 흰 국화는 장례식용이다]
  dress: [옷의 노출이 너무 심하다, 이런 자리에 치마가 너무 짧아요, 너무 편한 옷차림이고 정장을 입어야 합니다, 노출 있는 옷은 부적절함, 살이 너무 많이 보인다, 격식 있는 자리에 맞지 않는 옷차림]
  elders: [어른에게 예의가 없다, 어르신이 먼저 드셔야 해요, 할아버지 이름을 함부로 부르면 안 됩니다, 어른보다 먼저 앉는 것은 예의가 아니다, 어르신을 공경하지 않음, 어른한테 말대꾸를 한다]
  stray: [사진이 흐릿하다, 모르겠어요, 그냥 느낌이 그래요, 가격이 비싸다]
ur:
  religion: [یہ مذہب کی بے حرمتی ہے, مذہبی علامت کا مذاق اڑایا گیا ہے, مسجد کے اندر جوتے نہیں پہننے چاہئیں, لوگ اسے اپنے مذہب کی توہین سمجھیں گے, مقدس کتاب کو سجاوٹ کے لیے رکھا ہے, مسجد جیسی مقدس جگہ کی بے حرمتی]
  food: [ان مہمانوں کو سور کا گوشت دینا غلط ہے, وہ سور کا گوشت نہیں کھاتے اور شراب نہیں پیتے, یہ کھانا حلال نہیں ہے, اس کھانے میں شراب نہیں ہونی چاہیے, بہت سے مہمان یہ کھانا نہیں کھا سکتے, گائے کا گوشت ان کے لیے منع ہے]
  gifts: [گھڑی منحوس تحفہ ہے, تحفے میں چھری دینا بدشگونی ہے, یہ تحفہ جنازے کی یاد دلاتا ہے, چار کا عدد منحوس سمجھا جاتا ہے, شادی پر ایسا تحفہ کبھی نہیں دیتے, سفید پھول جنازے کے لیے ہوتے ہیں]
  dress: [لباس بہت کھلا ہے, اس موقع کے لیے کپڑے بہت چھوٹے ہیں, اسے رسمی لباس پہننا چاہیے, ایسا کھلا لباس یہاں مناسب نہیں, جسم بہت زیادہ نظر آ رہا ہے, رسمی موقع کے لیے غلط کپڑے]
  elders: [یہ بزرگوں سے بدتمیزی ہے, بڑوں کو پہلے پیش کرنا چاہیے, دادا کو نام سے نہیں پکارتے, بزرگوں سے پہلے بیٹھ جانا بدتمیزی ہے, بڑوں کا کوئی احترام نہیں, بزرگ کو پلٹ کر جواب دینا]
  stray: [تصویر دھندلی ہے, معلوم نہیں, بس مجھے ایسا لگا, قیمت زیادہ ہے]
