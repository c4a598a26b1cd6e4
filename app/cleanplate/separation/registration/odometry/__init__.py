"""Following the camera from frame to frame, by the landmarks of keyframes."""
