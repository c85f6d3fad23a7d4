"""Everyday models with random weights, with no marks for cudiff. Each takes the name of a change."""

import torch


def optimise(model, batches, loss_of):
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    for step, batch in enumerate(batches):
        with torch.autocast("cuda", torch.bfloat16):
            loss = loss_of(batch)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % 5 == 4:
            loss.item()  # As when logging.
    torch.cuda.synchronize()


def resnet(change):
    import torchvision
    from torchvision import transforms

    augment = transforms.Compose([transforms.RandomResizedCrop(160), transforms.ToTensor()])
    images = torchvision.datasets.FakeData(32 * 20, (3, 160, 160), 1000, augment)
    loader = torch.utils.data.DataLoader(
        images, 32, num_workers=0 if change == "no_workers" else 6, pin_memory=change != "unpinned"
    )
    with torch.device("cuda"):
        model = torchvision.models.resnet18()

    def loss_of(batch):
        inputs, labels = (tensor.cuda(non_blocking=True) for tensor in batch)
        return torch.nn.functional.cross_entropy(model(inputs), labels)

    optimise(model, loader, loss_of)


def language_model(attention="sdpa"):
    import transformers

    config = transformers.LlamaConfig(
        vocab_size=8000,
        hidden_size=1024,
        intermediate_size=2816,
        num_hidden_layers=4,
        num_attention_heads=16,
        attn_implementation=attention,
    )
    with torch.device("cuda"):
        return transformers.LlamaForCausalLM(config)


def transformer(change):
    model = language_model("eager" if change == "eager_attention" else "sdpa")
    if change == "checkpointing":
        model.gradient_checkpointing_enable()

    def loss_of(tokens):
        tokens = tokens.cuda()
        return model(input_ids=tokens, labels=tokens).loss

    optimise(model, torch.randint(8000, (16, 16, 1024)), loss_of)


def generation(change):
    # Left on, as by default, it builds a plan for each length of the cache, which hides any other change.
    torch.backends.cuda.enable_cudnn_sdp(change == "cudnn_attention")
    model = language_model().to(torch.float32 if change == "fp32" else torch.bfloat16).eval()
    tokens = 60 if change == "longer" else 40

    def release_memory(_, scores):
        torch.cuda.empty_cache()
        return scores

    prompt = torch.randint(8000, (32, 512), device="cuda")
    model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        min_new_tokens=tokens,
        max_new_tokens=tokens,
        do_sample=False,
        pad_token_id=0,
        logits_processor=[release_memory] if change == "empty_cache" else [],
    )


def compiled(change):
    class Block(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.norm, self.up, self.down = (
                torch.nn.LayerNorm(1024),
                torch.nn.Linear(1024, 4096),
                torch.nn.Linear(2048, 1024),
            )

        def forward(self, x):
            gate, value = self.up(self.norm(x)).chunk(2, -1)
            return x + self.down(gate * torch.sigmoid(gate) * value)

    with torch.device("cuda"):
        model = torch.nn.Sequential(*(Block() for _ in range(3)))
        inputs = torch.randn(32768, 1024)
    forward = model if change == "fusion_lost" else torch.compile(model)
    optimise(model, [inputs] * 20, lambda batch: forward(batch).float().square().mean())


def flax(change):
    import jax
    import numpy as np
    import optax
    from flax import linen

    jax.config.update("jax_default_matmul_precision", "highest" if change == "no_tf32" else "default")

    class Network(linen.Module):
        @linen.compact
        def __call__(self, x):
            for _ in range(3):
                x = x + linen.Dense(1024)(linen.gelu(linen.Dense(4096)(linen.LayerNorm()(x))))
            return x

    model, optimizer = Network(), optax.adam(1e-4)
    batch = np.random.default_rng(0).standard_normal((4096, 1024), dtype="f")
    weights = jax.jit(model.init)(jax.random.key(0), batch)
    state = jax.jit(optimizer.init)(weights)

    @jax.jit
    def step(weights, state, inputs):
        loss, gradients = jax.value_and_grad(lambda w: (model.apply(w, inputs) ** 2).mean())(weights)
        updates, state = optimizer.update(gradients, state)
        return optax.apply_updates(weights, updates), state, loss

    for _ in range(20):
        weights, state, loss = step(weights, state, batch)
    loss.block_until_ready()
