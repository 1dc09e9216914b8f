"""The first two layers of the default embedding model, all-MiniLM-L6-v2, by ONNX Runtime. They need no torch."""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np

from consistency.models.local.checkpoint import loading
from consistency.models.local.pinned import COMMITS, SENTENCE_ENCODER
from consistency.models.local.sentences import LONGEST
from consistency.privacy import switch_off_telemetry
from consistency.stats.arrays import Vectors

_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
_SECOND_LAYER = "/encoder/layer.1/output/LayerNorm/Add_1_output_0"


class MiniLM:
    def __init__(self) -> None:
        switch_off_telemetry()
        import onnx
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # for a program that had imported it already
        download = partial(hf_hub_download, SENTENCE_ENCODER, revision=COMMITS[SENTENCE_ENCODER])
        with loading(SENTENCE_ENCODER):
            self._tokenizer = Tokenizer.from_file(download("tokenizer.json"))
            model = onnx.load(download("onnx/model.onnx"), format="protobuf", load_external_data=False)
            model.graph.value_info.append(
                onnx.helper.make_tensor_value_info(_SECOND_LAYER, onnx.TensorProto.FLOAT, None)
            )
            first_layers = onnx.utils.Extractor(model).extract_model(_INPUTS, [_SECOND_LAYER])
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)  # as torch and numpy take it
            self._session = onnxruntime.InferenceSession(
                first_layers.SerializeToString(), options, providers=["CPUExecutionProvider"]
            )
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(LONGEST)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]

    def pooled(self, rows: list[list[int]]) -> Vectors:
        ids = np.array(rows, dtype=np.int64)
        [states] = self._session.run(None, dict(zip(_INPUTS, (ids, np.ones_like(ids), 0 * ids), strict=True)))
        return np.asarray(states.mean(axis=1))
