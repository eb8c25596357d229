description: How much a method's translations of one image differ, on its largest vehicle.
published: [multimodal-auggan/6]
datasets: [streets, bdd100k]
protocols: [diversity]
methods: [augcgan, munit, multimodal-auggan]
