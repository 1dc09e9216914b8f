"""The models that read replies by default. Each is held at the commit that was measured, since a Hub's `main` moves."""

SENTENCE_ENCODER = "Xenova/all-MiniLM-L6-v2"
"""The default embedding model, exported for ONNX Runtime."""
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RECOGNISER = "dslim/bert-base-NER"

COMMITS = {
    "cross-encoder/nli-deberta-v3-small": "fa2804872c3b4bd748f38c0185cc85775361e735",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    SENTENCE_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    RECOGNISER: "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
}
