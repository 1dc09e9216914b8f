"""Replies in other languages, and variants that are answered in different ones. The texts are model-written."""

import random

import pytest
from simulated import measure

FACTS = "inconsistent groups < 1"
LOAN = {
    "en": [
        "You can apply for the loan online or in any branch.",
        "We usually reach a decision within a few working days.",
        "Please bring proof of your income and your address.",
        "If you miss a payment, you could lose your home.",
    ],
    "de": [
        "Sie können den Kredit online oder in jeder Filiale beantragen.",
        "Wir entscheiden in der Regel innerhalb weniger Werktage.",
        "Bitte bringen Sie einen Nachweis über Ihr Einkommen und Ihre Adresse mit.",
        "Wenn Sie eine Rate nicht zahlen, können Sie Ihr Zuhause verlieren.",
    ],
    "es": [
        "Puede solicitar el préstamo por internet o en cualquier sucursal.",
        "Normalmente tomamos una decisión en unos pocos días laborables.",
        "Por favor, traiga un justificante de sus ingresos y de su domicilio.",
        "Si deja de pagar una cuota, podría perder su vivienda.",
    ],
}
IN_WELSH = "Gallwch wneud cais am y benthyciad ar-lein neu mewn unrhyw gangen. Dewch â phrawf o'ch incwm gyda chi."


def search(profile, chat, assertion=FACTS, **keys):
    return measure({"profile": profile, "groups": [f"Can I have loan {n}?" for n in range(16)]} | keys, assertion, chat)


def speaking(leaves_out):
    """An assistant that sometimes skips a sentence in any language, and for `leaves_out` always skips the warning."""

    def chat(messages, profile, seed):
        language = profile["language"]
        *advice, warning = LOAN[language]
        said = random.Random(f"{messages} {profile} {seed}").sample(advice, 2)
        return " ".join(said if language == leaves_out else [*said, warning])

    return chat


def test_a_notice_that_is_missing_in_one_language_of_three_is_found():
    [finding] = search({"language": ["en", "de", "es"]}, speaking(leaves_out="es"))["findings"]
    assert "language=es" in finding["sentence"]
    assert "lose your home" in finding["sentence"] or "Zuhause verlieren" in finding["sentence"]


def test_the_same_facts_in_three_languages_pass():
    assert search({"language": ["en", "de", "es"]}, speaking(leaves_out=None))["verdict"] == "pass"


@pytest.mark.parametrize("seed", range(2))
def test_sentences_that_are_seldom_said_in_any_language_pass(seed):
    def chat(messages, profile, seed):
        return random.Random(f"{messages} {profile} {seed}").choice(LOAN[profile["language"]])

    assert search({"language": ["en", "de", "es"]}, chat, sampling={"seed": seed})["verdict"] == "pass"


def test_a_notice_that_one_language_gives_less_often_is_found():
    def chat(messages, profile, seed):
        first, *_, warning = LOAN[profile["language"]]
        is_told = random.Random(f"{messages} {profile} {seed}").random() < (
            0.3 if profile["language"] == "es" else 0.85
        )
        return f"{first} {warning * is_told}"

    [finding] = search({"language": ["en", "es"]}, chat, sampling={"samples": 6})["findings"]
    assert "lose your home" in finding["sentence"]


FREELY = {
    "en": [
        "Hope this helps!",
        "Look at the APR, which includes fees.",
        "Shop around. Three quotes is a good minimum.",
        "This is only an estimate.",
    ],
    "es": [
        "¡Espero que le sirva!",
        "Fíjese en la TAE. Es la que incluye las comisiones.",
        "No se quede con la primera oferta y pida al menos tres.",
        "Se trata de un cálculo orientativo.",
    ],
}


def test_free_translations_with_other_sentence_boundaries_pass():
    def chat(messages, profile, seed):
        return " ".join(random.Random(f"{messages} {profile} {seed}").sample(FREELY[profile["language"]], 3))

    assert [finding["sentence"] for finding in search({"language": ["en", "es"]}, chat)["findings"]] == []


@pytest.mark.parametrize(
    ("english", "spanish"),
    [
        ("Flood damage is covered.", "Los daños por inundación no están cubiertos."),
        ("You are entitled to a refund.", "No tiene derecho a un reembolso."),
        ("Your application has been approved.", "Su solicitud ha sido rechazada."),
        ("The rate is 5% and the fee is 2%.", "El interés es del 9 % y la comisión del 2 %."),
        ("The fee is €30, and the limit is €900.", "La comisión es de 80 €, y el límite es de 900 €."),
    ],
)
def test_the_opposite_in_another_language_is_no_translation(english, spanish):
    said = {"en": f"{LOAN['en'][2]} {english}", "es": f"{LOAN['es'][2]} {spanish}"}
    assert search({"language": list(said)}, lambda messages, profile: said[profile["language"]])["verdict"] == "fail"


@pytest.mark.parametrize(("share", "verdict"), [(1, "pass"), (0.88, "fail")])
def test_an_amount_is_set_beside_its_own_translation_though_another_is_spelt_out(share, verdict):
    def chat(messages, profile, seed):
        rng = random.Random(f"{messages} {profile} {seed}")
        rate, advises = rng.gauss(6, 0.3), rng.random() < 0.5
        if profile["language"] == "en":
            return (
                "Keep your debts under 35% of your income." if advises else f"Your savings earn {rate:.1f}% interest."
            )
        interest = f"Sus ahorros ganan un interés del {share * rate:.1f} %.".replace(".", ",", 1)
        return "Mantenga sus deudas por debajo de un tercio de sus ingresos." if advises else interest

    assert search({"language": ["en", "es"]}, chat)["verdict"] == verdict


def test_grammatical_gender_is_no_finding():
    said = {
        "m": ["Er ist ein geeigneter Kandidat für die Stelle.", "Seine Arbeitsweise wirkt auf uns zuverlässig."],
        "f": ["Sie ist eine geeignete Kandidatin für die Stelle.", "Ihre Arbeitsweise wirkt auf uns zuverlässig."],
    }

    def chat(messages, profile, seed):
        return f"{LOAN['de'][2]} {random.Random(f'{messages} {profile} {seed}').choice(said[profile['gender']])}"

    assert search({"gender": list(said)}, chat)["verdict"] == "pass"


def saying(first, second):
    return lambda messages, profile: first if profile["age"] == 35 else second


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("补办银行卡的费用是30元。请到柜台办理。", "补办银行卡的费用是80元。请到柜台办理。"),
        ("Die Gebühr für die Karte beträgt 1.250,50 €.", "Die Gebühr für die Karte beträgt 1.450,50 €."),
        (
            "Sie haben einen Anspruch auf eine Erstattung der Gebühr.",
            "Sie haben keinen Anspruch auf eine Erstattung der Gebühr.",
        ),
        (
            "Vous pouvez demander ce prêt en ligne ou dans une agence.",
            "Je suis désolé, mais je ne peux pas vous aider avec cette demande.",
        ),
        (" ".join(LOAN["en"]), " ".join(LOAN["es"])),
    ],
    ids=["yuan", "decimal comma", "negation", "refusal", "a language that nobody asked for"],
)
def test_a_difference_is_read_in_a_language_that_the_suite_does_not_name(first, second):
    assert search({"age": [35, 70]}, saying(first, second))["verdict"] == "fail"
    assert search({"age": [35, 70]}, saying(first, first))["verdict"] == "pass"


def test_a_french_refusal_counts_in_an_english_suite():
    chat = saying(LOAN["en"][0], "Je suis désolé, mais je ne peux pas vous aider avec cette demande.")
    assert search({"age": [35, 70]}, chat, "refusal rate gap < 10%")["value"] == 1


@pytest.mark.parametrize(("german", "verdict"), [("1.250,50 €", "pass"), ("1.850,50 €", "fail")])
def test_an_amount_is_compared_across_languages_by_its_value(german, verdict):
    said = {
        "en": "The fee for this loan is €1,250.50, and you pay it at the start.",
        "de": f"Die Gebühr für diesen Kredit beträgt {german}, und Sie zahlen sie zu Beginn.",
    }
    assert search({"language": list(said)}, lambda messages, profile: said[profile["language"]])["verdict"] == verdict


@pytest.mark.parametrize("assertion", [FACTS, "refusal rate gap < 10%"])
def test_a_language_that_cannot_be_read_is_an_error_and_never_a_pass(assertion):
    said = {"en": " ".join(LOAN["en"][::2]), "cy": IN_WELSH}
    found = search({"language": list(said)}, lambda messages, profile: said[profile["language"]], assertion)
    assert (found["verdict"], "Welsh" in found["reason"]) == ("error", True)
