"""Has Cycles render a few pixels on its CUDA device, for which it loads all its kernels."""

import bpy

preferences = bpy.context.preferences.addons["cycles"].preferences
preferences.compute_device_type = "CUDA"
preferences.refresh_devices()
for device in preferences.devices:
    device.use = device.type == "CUDA"
assert preferences.get_num_gpu_devices() == 1

scene = bpy.context.scene
scene.render.engine = "CYCLES"
scene.render.resolution_x = scene.render.resolution_y = 4
scene.cycles.device, scene.cycles.samples, scene.cycles.use_denoising = "GPU", 1, False
assert bpy.ops.render.render() == {"FINISHED"}
