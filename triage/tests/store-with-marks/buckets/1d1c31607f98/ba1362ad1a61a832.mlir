tensor<f32>
