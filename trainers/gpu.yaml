# UNTESTED on a GPU: its settings are customary ones, not tuned. It needs a vLLM server on this machine:
#   VLLM_ALLOW_RUNTIME_LORA_UPDATING=1 vllm serve MODEL --enable-lora --generation-config vllm --host 127.0.0.1
# On a shared GPU, add --gpu-memory-utilization 0.3. To do without vLLM: --set vllm_url=
description: For models of 1B to 8B parameters, in bfloat16, with replies drawn by vLLM.
dtype: bfloat16
activation_checkpointing: true
vllm_url: http://127.0.0.1:8000/v1
lora: {rank: 16, alpha: 32}
grpo: {steps: 100, learning_rate: 1e-4, decay: 0.6, prompts_per_step: 32, generations: 8, accumulation: 2, kl: 0.05}
one_token: {generations: 32, accumulation: 1, kl: 0}
consistency: {steps: 200, learning_rate: 2e-4}
strategies:
  direct: {remedies: 1}
