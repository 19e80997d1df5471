name: mushroom_body
