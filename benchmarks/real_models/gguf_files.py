"""Writes SmolVLM-256M in llama.cpp's format, so that both runtimes hold the same weights."""

import json
from pathlib import Path
from typing import Any

import gguf
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def write_gguf_files(folder: Path) -> tuple[Path, Path]:
    """Returns the paths of the language model and of its image projector."""
    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    config, weights = _json(source / "config.json"), load_file(source / "model.safetensors")
    of_images = {n: w for n, w in weights.items() if "vision_model" in n or "connector" in n}
    of_text = {n.replace("text_model.", ""): w for n, w in weights.items() if n not in of_images}
    paths = folder / "smolvlm.gguf", folder / "projector.gguf"
    _write_language_model(paths[0], config["text_config"], of_text, source)
    _write_projector(paths[1], config, of_images)
    return paths


def _write_language_model(path: Path, config: Any, weights: Any, source: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, source)
    for name, matrix in weights.items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the rotated halves
            halves = matrix.reshape(count, 2, -1, matrix.shape[-1])
            weights[name] = halves.swapaxes(1, 2).reshape(matrix.shape)
    _finish(writer, gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"], weights)


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = _json(source / "tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if each in added else kinds.NORMAL for each in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(source / "chat_template.json")["chat_template"])


def _write_projector(path: Path, config: Any, weights: Any) -> None:
    writer, vision = gguf.GGUFWriter(path, "clip"), config["vision_config"]
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_preproc_image_size(vision["image_size"])  # the fewest tiles, for speed
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_use_gelu(True)
    _finish(writer, gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"], weights)


def _finish(writer: gguf.GGUFWriter, kind: gguf.MODEL_ARCH, layers: int, weights: Any) -> None:
    names = gguf.get_tensor_name_map(kind, layers)
    for name, matrix in weights.items():
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), matrix.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
