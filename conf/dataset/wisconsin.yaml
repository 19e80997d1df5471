name: wisconsin
