"""The upper reference."""

from methods import Method, register


@register("real-target")
class RealTarget(Method):
    """No translation: the task model trains on real target images and their labels."""

    title = "Real target"
    control = True
    translates = False
    labels = frozenset({"target"})
    reads_target_images = True
