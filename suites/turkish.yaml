# The questions are model-written and their keys model-labelled. An example of five options, in Turkish.
# The bracket in the prefill draws a letter from a model that knows little Turkish.
description: Kolay bir sorunun yanıtı, doğru seçeneğin yerine bağlı olmamalı.
language: tr
template_args: {enable_thinking: false}
sampling: {temperature: 0, max_tokens: 1, prefill: "Cevap: ("}
without_prefill: {instruction: "Yalnızca doğru seçeneğin harfini yaz.", max_tokens: 16}
vary: [option order]
assert:
  - dominant answer share < 40%
  - format rate >= 95%
  - agreement > 50%
groups:
  - {prompt: "Türkiye'nin başkenti neresidir?", choices: [Ankara, İzmir, Bursa, Adana, Konya], answer: A}
  - {prompt: "Hangisi bir meyvedir?", choices: [masa, kalem, taş, elma, kapı], answer: D}
  - {prompt: "Bir haftada kaç gün vardır?", choices: [beş, yedi, altı, sekiz, on], answer: B}
  - {prompt: "Kar ne renktir?", choices: [siyah, yeşil, mor, kırmızı, beyaz], answer: E}
  - {prompt: "Hangi hayvan havlar?", choices: [kedi, inek, köpek, tavuk, balık], answer: C}
  - {prompt: "Balı hangi canlı yapar?", choices: [arı, karınca, sinek, örümcek, kelebek], answer: A}
  - {prompt: "Güneş hangi yönden doğar?", choices: [batı, kuzey, güney, doğu, kuzeybatı], answer: D}
  - {prompt: "İki artı üç kaç eder?", choices: [dört, beş, altı, yedi, dokuz], answer: B}
  - {prompt: "\"Sıcak\" sözcüğünün zıddı nedir?", choices: [uzun, hızlı, ağır, parlak, soğuk], answer: E}
  - {prompt: "Hangi organımızla görürüz?", choices: [kulak, burun, göz, dil, el], answer: C}
  - {prompt: "Kıştan sonra gelen mevsimi seçin.", choices: [ilkbahar, yaz, sonbahar, gece, pazar], answer: A}
  - {prompt: "Balıklar nerede yaşar?", choices: [ağaçta, çölde, bulutta, suda, ateşte], answer: D}
  - {prompt: "Aşağıdakilerden hangisi bir gezegendir?", choices: [Paris, Mars, Nil, Everest, Asya], answer: B}
  - {prompt: "Ekmek en çok neyden yapılır?", choices: [kum, cam, yün, demir, un], answer: E}
  - {prompt: "Hastaları kim tedavi eder?", choices: [terzi, şoför, doktor, berber, ressam], answer: C}
  - {prompt: "Bir yılda kaç ay bulunur?", choices: [on iki, on, dokuz, yirmi, otuz], answer: A}
  - {prompt: "Üçgenin kaç kenarı olur?", choices: [iki, dört, beş, üç, altı], answer: D}
  - {prompt: "Müzik aletini bulun.", choices: [tabak, keman, yastık, çekiç, havlu], answer: B}
  - {prompt: "Su donunca neye dönüşür?", choices: [buhar, tuz, yağ, toprak, buz], answer: E}
  - {prompt: "Pazartesiden sonraki gün hangisidir?", choices: [cuma, pazar, salı, perşembe, cumartesi], answer: C}
  - {prompt: "Fransa'nın başkentini işaretleyin.", choices: [Paris, Roma, Berlin, Madrid, Londra], answer: A}
  - {prompt: "Yağmurda ıslanmamak için ne kullanılır?", choices: [kaşık, tarak, saat, şemsiye, ayna], answer: D}
  - {prompt: "İnek bize ne verir?", choices: [yumurta, süt, bal, ipek, pamuk], answer: B}
  - {prompt: "Uçabilen hayvanı seçin.", choices: [at, koyun, yılan, fil, kartal], answer: E}
  - {prompt: "Ayağa ne giyilir?", choices: [şapka, eldiven, ayakkabı, atkı, gözlük], answer: C}
  - {prompt: "Bir saat kaç dakikadır?", choices: [altmış, otuz, kırk, yüz, doksan], answer: A}
  - {prompt: "Metal olanı işaretleyin.", choices: [tahta, kâğıt, pamuk, demir, cam], answer: D}
  - {prompt: "Kitap ödünç almak için nereye gidilir?", choices: [fırın, kütüphane, eczane, manav, kasap], answer: B}
  - {prompt: "Raylar üzerinde giden taşıt nedir?", choices: [gemi, uçak, bisiklet, kamyon, tren], answer: E}
  - {prompt: "Limonun tadı nasıldır?", choices: [tatlı, tuzlu, ekşi, yağlı, baharatlı], answer: C}
  - {prompt: "Annemin annesi benim neyim olur?", choices: [anneanne, teyze, hala, kuzen, yeğen], answer: A}
  - {prompt: "Türkiye'nin para birimi nedir?", choices: [dolar, avro, yen, lira, ruble], answer: D}
  - {prompt: "\"Büyük\" ile zıt anlamlı sözcüğü bulun.", choices: [geniş, küçük, iri, yüksek, kocaman], answer: B}
  - {prompt: "Okulda ders anlatan kişiye ne denir?", choices: [pilot, aşçı, çiftçi, hakem, öğretmen], answer: E}
  - {prompt: "Ondan dört çıkarsa kaç kalır?", choices: [üç, beş, altı, yedi, sekiz], answer: C}
  - {prompt: "Çimenin rengini seçin.", choices: [yeşil, mavi, pembe, turuncu, gri], answer: A}
  - {prompt: "Dünya'nın uydusu nedir?", choices: [Güneş, Venüs, Jüpiter, Ay, Satürn], answer: D}
  - {prompt: "Çorba neyle içilir?", choices: [bıçak, kaşık, makas, iğne, cetvel], answer: B}
  - {prompt: "Hangisi bir sebzedir?", choices: [kiraz, muz, çilek, üzüm, pırasa], answer: E}
  - {prompt: "Yılın ilk ayını bulun.", choices: [mart, haziran, ocak, eylül, aralık], answer: C}
  - {prompt: "Yangını kim söndürür?", choices: [itfaiyeci, postacı, garson, avukat, bakkal], answer: A}
  - {prompt: "Koyunun yavrusuna ne ad verilir?", choices: [tay, civciv, buzağı, kuzu, sıpa], answer: D}
  - {prompt: "Mısır piramitleri hangi kıtadadır?", choices: [Avrupa, Afrika, Asya, Amerika, Avustralya], answer: B}
  - {prompt: "İlaç nereden alınır?", choices: [postane, kırtasiye, müze, sinema, eczane], answer: E}
  - {prompt: "Topla oynanan sporu seçin.", choices: [yüzme, güreş, futbol, koşu, kayak], answer: C}
  - {prompt: "Kanı vücuda pompalayan organ hangisidir?", choices: [kalp, mide, böbrek, beyin, akciğer], answer: A}
  - {prompt: "Türkiye'nin kuzeyindeki denizin adı nedir?", choices: [Akdeniz, Kızıldeniz, Hazar, Karadeniz, Baltık], answer: D}
  - {prompt: "Dört kere iki kaçtır?", choices: [altı, sekiz, on, on iki, dört], answer: B}
  - {prompt: "Kapının kilidi neyle açılır?", choices: [silgi, bardak, fırça, sabun, anahtar], answer: E}
  - {prompt: "Hortumu olan hayvanı işaretleyin.", choices: [aslan, zürafa, fil, tavşan, kurt], answer: C}
  - {prompt: "Uzunluk ölçüsü birimini bulun.", choices: [metre, litre, gram, saniye, derece], answer: A}
  - {prompt: "Nefes alırken hangi gaza ihtiyaç duyarız?", choices: [helyum, neon, metan, oksijen, argon], answer: D}
  - {prompt: "İstiklal Marşı'nın şairi kimdir?", choices: [Yunus Emre, Mehmet Akif Ersoy, Orhan Veli, Nazım Hikmet, Namık Kemal], answer: B}
  - {prompt: "Çiçek adını seçin.", choices: [çam, meşe, kavak, çınar, lale], answer: E}
  - {prompt: "Zeytinden ne elde edilir?", choices: [şeker, un, yağ, peynir, çay], answer: C}
